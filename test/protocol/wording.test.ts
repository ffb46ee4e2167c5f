import { expect, test } from "vitest";
import { Wording } from "../../src/protocol/wording.ts";
import { camelCase } from "../../src/sdk/names.ts";

const wording = new Wording(["wait", "files", "files list"], ["condition", "timeout_ms", "force"], camelCase);

test.for([
  ["`wait` has no --time-out or --nmae.", "`wait` has no timeOut or nmae."],
  ["`rdp-cli wait --condition control` returns.", '`wait {condition: "control"}` returns.'],
  ["See `rdp-cli files list`, or raise --timeout-ms.", "See `filesList`, or raise timeoutMs."],
  [
    "Start it with `--local-root FOLDER`, not a--force.",
    "Start it with `--local-root FOLDER`, not a--force.",
  ],
])("rewords %s", ([text = "", reworded]) => expect(wording.of(text)).toBe(reworded));

test("leaves a message that may quote a file's name as it is", () => {
  const error = {
    code: "not_found",
    message: "There is no --force.",
    hint: "Use --force.",
    details: {},
  } as const;
  expect(wording.ofError(error)).toMatchObject({ message: "There is no --force.", hint: "Use force." });
});

test("rewords a selector's flags, and not the text in its quotes", () => {
  const message = 'Nothing fits --condition "a \\" --force" --force.';
  expect(wording.ofError({ code: "not_found", message, hint: "", details: { nearest: [] } }).message).toBe(
    'Nothing fits condition "a \\" --force" force.',
  );
});
