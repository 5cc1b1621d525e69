import { describe, expect, test } from "vitest";
import { SqliteStore } from "../../src/store/sqlite.js";
import { Table } from "../../src/store/table.js";

describe("the SQLite store", () => {
  test("writes and removes only the version that was read", async () => {
    const store = new SqliteStore(":memory:");
    expect(await store.put("t", "k", "1", undefined)).toBe(true);
    expect(await store.put("t", "k", "2", undefined)).toBe(false);

    const { version } = await store.get("t", "k");
    expect(await store.put("t", "k", "3", version)).toBe(true);
    expect(await store.put("t", "k", "4", version)).toBe(false);
    expect(await store.remove("t", "k", version)).toBe(false);
    expect((await store.get("t", "k")).value).toBe("3");
  });

  test("does not take a row made again for the one that was removed", async () => {
    const store = new SqliteStore(":memory:");
    await store.put("t", "k", "1", undefined);
    const { version } = await store.get("t", "k");
    await store.remove("t", "k", version);
    expect(await store.get("t", "k")).toBeUndefined();

    await store.put("t", "k", "1", undefined);
    expect(await store.put("t", "k", "2", version)).toBe(false);
  });

  test("lists one prefix of one table, in order, from after a key", async () => {
    const store = new SqliteStore(":memory:");
    for (const key of ["a/2", "a/1", "a/1-b", "a", "a_1", "b/1"]) await store.put("t", key, "0", undefined);
    await store.put("other", "a/3", "0", undefined);

    const keys = async (range) =>
      (await store.list("t", { prefix: "a/", limit: 9, ...range })).map(({ key }) => key);
    expect(await keys({})).toEqual(["a/1", "a/1-b", "a/2"]);
    expect(await keys({ after: "a/1" })).toEqual(["a/1-b", "a/2"]);
    expect(await keys({ limit: 1 })).toEqual(["a/1"]);
  });
});

describe("a table", () => {
  test("loses no update when writers race", async () => {
    const table = new Table(new SqliteStore(":memory:"), "t");
    await Promise.all(
      Array.from({ length: 30 }, () => table.update("count", (slot) => (slot.value = (slot.value ?? 0) + 1))),
    );
    expect(await table.get("count")).toBe(30);
  });

  test("gives all racers the first value", async () => {
    const table = new Table(new SqliteStore(":memory:"), "t");
    expect(await Promise.all([1, 2, 3].map((value) => table.keepFirst("k", () => value)))).toEqual([1, 1, 1]);
  });

  test("is scanned whole across pages, even while rows are removed", async () => {
    const table = new Table(new SqliteStore(":memory:"), "t");
    for (let number = 0; number < 450; number++) await table.keepFirst(`row-${number}`, () => number);
    const seen = new Set();
    for await (const [key, value] of table.scan()) {
      seen.add(value);
      await table.remove(key);
    }
    expect(seen.size).toBe(450);
  });
});
