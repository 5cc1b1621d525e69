import { test } from "vitest";
import { simulate } from "./run.js";

const [first, last = first] = (process.env.SEEDS ?? "1-8").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

test.each(seeds)("seed %i", simulate);
