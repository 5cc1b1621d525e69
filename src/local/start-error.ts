/** The host cannot start, for a reason that the user can put right. */
export class HostStartError extends Error {}
