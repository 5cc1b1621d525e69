/** A cloud resource that the object has made, or was about to. A delete works from this list alone. */
export interface OwnedResource {
  id: string;
  service: string;
  /** False while only the intent is known: the call may never have been made, or been refused. */
  made: boolean;
  /** To be deleted: the manifest no longer asks for it, or the object is being deleted. */
  unwanted?: true;
  /** The resource whose creation makes this one. */
  madeWith?: string;
  /** The cloud's own ID for it, which a later resource of the same name would not have. */
  fingerprint?: string;
  /** A create was sent again after one that had no answer, in a cloud where both can land. */
  mayHaveTwin?: true;
  /** The cloud has reported it as failed, and not yet as mended. */
  hasFailed?: true;
  /** The cloud has refused a forced delete of it. */
  refusesForce?: true;
  /** The tags, and the other properties, that were last applied. Only these are ever removed. */
  tags?: Record<string, string>;
  properties?: unknown;
  /** It was there before the object, with these tags among those that Millwright may write over. A release puts them back. */
  adopted?: { tags: Record<string, string> };
  /** Those tags were found on it in full. */
  tagsSettled?: true;
  /** The pass that last set any of them. */
  tagsSetIn?: number;
  /** The pass in which a read last showed them all. */
  tagsSeenIn?: number;
  /** The properties that an edit has changed, until a read shows that they have been applied. */
  edited?: string[];
  operation?: Operation;
  /** What a read showed before the last write, and until when a read that lags may go on showing it. */
  replaced?: { mark: string; until: number };
  /** Until when a listing may lack it, or a read show the last of its name. Unlike `replaced`, it outlasts later writes. */
  newUntil?: number;
  /** Until when whatever seems to stand in the way of its delete may be a read that lags. */
  doubtedUntil?: number;
  /** The pass that last wrote it, and the pass that last found it as wanted. */
  writtenIn?: number;
  settledIn?: number;
  /** The pass whose write the cloud forgot before it told how that had ended. */
  forgottenIn?: number;
  /** The generation that it was last found to match. */
  generation?: number;
  /** The index from resources to their owners has it. */
  isIndexed?: true;
}

/** Something that the cloud has accepted and not yet finished. */
export interface Operation {
  action: "create" | "update" | "delete";
  /** Where to ask after it, and whether the answer is in the reply's body or its status. */
  url: string;
  answerIn: "body" | "status";
  /** The pass that started it. */
  pass: number;
  note?: HistoryNote;
  /** For one whose end a listing may show: when it began, and when it may first be polled. */
  watch?: { since: number; pollAt: number };
}

/** What the history is to say once a write has succeeded, where the usual words will not do. */
export interface HistoryNote {
  action?: string;
  message: string;
  isRepair?: true;
}

/** One thing about a resource that is not as it should be. With no property, it is the resource as a whole. */
export interface Drift {
  resource: string;
  property?: string;
}

/** A resource that has left its object's record without being deleted. */
export interface Leftover extends Pick<
  OwnedResource,
  "id" | "made" | "madeWith" | "fingerprint" | "newUntil" | "adopted"
> {
  /** The `uid` of that object. */
  owner: string;
  /** For a data disk that is kept: the namespace whose next machine of its name may have it. */
  keptFor?: string;
  /** The name of the machine that kept it. The disk's own name may be a shortened form of it. */
  keptBy?: string;
  /** The labels that machine had, which say whose keys reach the disk. */
  labels?: Record<string, string>;
  /** It was found to be someone else's, whatever its tags say. */
  isForeign?: true;
  /** It was made after the backup that the store was restored from, and so has never been on a record. */
  unrecorded?: { machine?: UnrecordedMachine };
}

/** A machine, as the name and the tags of one of its resources tell of it. */
export interface UnrecordedMachine {
  name: string;
  clusterName: string;
  createdAt: number;
  hasVm: boolean;
  /** If the cloud may have shortened the name: the start of the machine's own that it has kept. */
  stem?: string;
  zone?: string;
}

/** Why an object leaves a resource in place. `taggedFor` is the `uid` in the owner tag of one that is ours. */
export type Fate = Pick<Leftover, "keptFor" | "keptBy" | "isForeign"> & { taggedFor?: string };
