import { expect, test } from "vitest";
import { matchName, matchText } from "../../src/perception/ocr/match.ts";
import type { Phrase } from "../../src/perception/ocr/text.ts";

/** Ten pixels a character. A word that ends in `~` was hard to read. */
function phrase(given: string, x = 0, y = 0): Phrase {
  const words = [...given.matchAll(/\p{Script=Han}|[^\s\p{Script=Han}]+/gu)].map(({ 0: word, index }) => ({
    text: word.replace("~", ""),
    box: { x: x + index * 10, y, width: word.length * 10, height: 12 },
    isSpaced: given[index - 1] === " ",
    confidence: word.endsWith("~") ? 0.5 : 1,
  }));
  const box = { x, y, width: given.length * 10, height: 12 };
  return { text: given.replaceAll("~", ""), box, words, confidence: 1 };
}

test.for([
  ["Save As…", "save as", "label"],
  ["SaveAs", "Save As", "label"],
  ["Zoom ln", "Zoom In", "label"],
  ["Name:", "Name", "label"],
  ["Ubung", "Übung", "label"],
  ["[ OK ] <Cancel>", "OK", "label"],
  ["[ OK ] <Cancel>", "Cancel", "label"],
  ["【Go］ 【Up］", "Up", "label"],
  ["0n call", "On call", "label"],
  ["Drive 0", "Drive O", "doubtful"],
  ["[x] Verbose", "Verbose", "label"],
  ["C~ Reload", "Reload", "label"],
  ["保存", "保存", "label"],
  ["Save As", "Save", "words"],
  ["Don't Save", "Save", "words"],
  ["[ Save As ]", "Save", "words"],
  ["[ Don't Save ]", "Save", "words"],
  ["C Drive", "Drive", "words"],
  ["不保存", "保存", "words"],
  ["Qpen~", "Open", "doubtful"],
  ["Open~", "Open", "doubtful"],
  ["Row l", "Row 1", "doubtful"],
  ["Row 7~", "Row 1", undefined],
  ["Row 11", "Row 1", undefined],
  ["Save", "Saved", undefined],
  ["Unsaved", "Saved", undefined],
  ["-5", "5", undefined],
  ["C#", "C", undefined],
])("%j fits the name %j as %s", ([read, name, fit]) => {
  expect(matchName([phrase(String(read))], String(name)).map((match) => match.fit)).toEqual(fit ? [fit] : []);
});

test("a label comes before the same words inside another, and a match has the box of its own words", () => {
  expect(matchName([phrase("Don't Save"), phrase("Save", 200)], "Save")).toMatchObject([
    { fit: "label", box: { x: 200, width: 40 } },
    { fit: "words", box: { x: 60, width: 40 }, context: "Don't Save" },
  ]);
});

test.for([
  ["3 errors", 1],
  ["finished: 3", 1],
  ["report.txt", 1],
  ["0 errors", 0],
  ["0 warnings", 0],
  ["ok", 0],
  ["warnings next", 0],
] as const)("the text %j is found %i times, as whole words of one line", ([text, count]) => {
  const screen = [
    phrase("Build finished:"),
    phrase("3 errors, 10 warnings", 300),
    phrase("next look at out/report.txt", 0, 20),
  ];
  expect(matchText(screen, text)).toHaveLength(count);
});
