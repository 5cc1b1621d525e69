/** Runs `prepare` when it is first needed, and again only if it failed. */
export function onFirstUse<Result>(prepare: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () =>
    (result ??= prepare().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}
