import { expect, test } from "vitest";
import { keeping } from "../../src/host/local/data-folder.ts";

test.each([
  ["ENOSPC", "no_space"],
  ["EDQUOT", "no_space"],
  ["EACCES", "permission_denied"],
])("a record that meets %s fails as %s", (system, code) => {
  const write = () => {
    throw Object.assign(new Error(system), { code: system });
  };
  expect(() => keeping("a record", write)).toThrow(expect.objectContaining({ code }));
});
