import { expect, test } from "vitest";
import { substituteVariables } from "../../src/manifests/index.js";
import { refusalOf } from "./reading.js";

const variables = {
  NAME: "demo",
  LOUD: "DEMO",
  VERSION: "v1.35.0",
  PATH: "a/b/c",
  EMPTY: "",
  TRICK: "${NAME} $& $$",
};

test.each([
  ["${NAME}-${ NAME }", "demo-demo"],
  ["[${EMPTY}]", "[]"],
  ["${UNSET:=2} ${EMPTY:=2} ${NAME:=2}", "2 2 demo"],
  ["${UNSET:-https://example.com/a} ${UNSET=b}", "https://example.com/a b"],
  ["${UNSET:=${NAME}-vnet}", "demo-vnet"],
  ["${NAME:=${UNSET}}", "demo"],
  ['${UNSET:=""}', '""'],
  ["${VERSION%.*} ${VERSION%%.*}", "v1.35 v1"],
  ["${VERSION#*.} ${VERSION##*.} ${VERSION#v}", "35.0 0 1.35.0"],
  ["${VERSION#?[0-9]} ${VERSION%[!0]}", ".35.0 v1.35.0"],
  ["${VERSION/./-} ${VERSION//./-} ${VERSION//.}", "v1-35.0 v1-35-0 v1350"],
  ["${NAME/#de/me} ${NAME/%mo/n} ${NAME/#mo/n}", "memo den demo"],
  ["${PATH//\\//-}", "a-b-c"],
  ["${NAME^} ${NAME^^} ${LOUD,} ${LOUD,,}", "Demo DEMO dEMO demo"],
  ["${VERSION:1} ${VERSION:1:4} ${VERSION: -1}", "1.35.0 1.35 0"],
  ["${#NAME}", "4"],
  ["$${NAME} $$", "${NAME} $"],
  ["$NAME $(date) {{ name }} $", "$NAME $(date) {{ name }} $"],
  ["${TRICK} ${NAME/demo/${TRICK}}", "${NAME} $& $$ ${NAME} $& $$"],
  ["a\r\n${NAME}\r\n", "a\r\ndemo\r\n"],
])("%j becomes %j", (text, filled) => {
  expect(substituteVariables(text, variables)).toEqual({ text: filled, missing: [] });
});

test("every missing variable is named once, with the line of its first use, and is left as written", () => {
  const text = "a: ${ONE}\nb: ${TWO%.*} ${ONE}\nc: ${UNSET:=${THREE}}\nd: ${constructor}\n";
  expect(substituteVariables(text, variables)).toEqual({
    text,
    missing: [
      { name: "ONE", line: 1 },
      { name: "TWO", line: 2 },
      { name: "THREE", line: 3 },
      { name: "constructor", line: 4 },
    ],
  });
});

test("a default does not assign the variable", () => {
  expect(substituteVariables("${COUNT:=2} ${COUNT}", {}).missing).toEqual([{ name: "COUNT", line: 1 }]);
});

test.each([
  ["${NAME", "no closing brace"],
  ["${}", "no name"],
  ["${NAME!}", "unknown form"],
  ["${NAME:x}", "unknown form"],
  ["${NAME#[z-a]}", "unknown form"],
  ["${A:=".repeat(100), "nesting limit"],
])("a malformed variable is refused with its document and line (%#)", (expression, cause) => {
  const { errors } = refusalOf(() =>
    substituteVariables(`---\na: b\n---\nc: ${expression}\nd: {}\n`, variables),
  );
  expect(errors).toMatchObject([{ document: 2, line: 4, message: expect.stringContaining(cause) }]);
});
