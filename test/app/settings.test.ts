import { expect, test } from "vitest";
import { readSettings } from "../../src/app/settings.js";

const valid = {
  MILLWRIGHT_STORE_FILE: "store.db",
  MILLWRIGHT_SECRET_KEY: Buffer.alloc(32).toString("base64"),
  MILLWRIGHT_SERVICE_BUS: "Endpoint=sb://127.0.0.1",
};

test("every setting that is missing or wrong is named at once, and none is quoted", () => {
  expect(() => readSettings({ MILLWRIGHT_SECRET_KEY: "too-short" })).toThrow(
    new Error(
      "Millwright's settings are wrong: MILLWRIGHT_STORE_FILE is required; MILLWRIGHT_SECRET_KEY must be 32 bytes in base64; MILLWRIGHT_SERVICE_BUS is required",
    ),
  );
});

test.each(["http://arm.invalid", "http://127.0.0.1.invalid", "ftp://127.0.0.1", "127.0.0.1"])(
  "%s is refused as a simulator",
  (url) => {
    expect(() => readSettings({ ...valid, MILLWRIGHT_SIMULATOR: url })).toThrow(/loopback/);
  },
);

test("a speed needs a simulator, and an empty setting is none", () => {
  expect(() => readSettings({ ...valid, MILLWRIGHT_SPEED: "10", MILLWRIGHT_SIMULATOR: "" })).toThrow(
    /only for a simulator/,
  );
  expect(
    readSettings({ ...valid, MILLWRIGHT_SPEED: "10", MILLWRIGHT_SIMULATOR: "http://[::1]:7072" }).speed,
  ).toBe(10);
});
