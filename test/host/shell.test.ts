import { spawn } from "node:child_process";
import { describe, expect, test } from "vitest";
import { quote, Shell } from "../../src/host/shell.ts";
import { fc } from "../seeded.ts";

const never = new AbortController().signal;
const open = (program: string, ...args: string[]) =>
  new Shell(spawn(program, args), { name: "the host", closed: never });

describe.each([["/bin/sh"], ["bash", "--posix"]])("in %s", (program, ...args) => {
  test("any text comes back literally", async () => {
    const shell = open(program, ...args);
    const nasty = fc.constantFrom(
      "'",
      '"',
      "\\",
      "$(id)",
      "`id`",
      "\n",
      "%s",
      "}",
      " ",
      "*",
      "\u0081",
      "審",
      "😀",
      "-n",
    );
    const text = fc
      .oneof(fc.string({ unit: nasty }), fc.string({ unit: "binary" }))
      .filter((value) => !value.includes("\0"));
    await fc.assert(
      fc.property(text, async (value) => {
        expect(await shell.run(`say text ${quote(value)}`, never)).toEqual({ text: value });
      }),
    );
    shell.close();
  });
});

test("what start-up files and programs print is not taken for an answer", async () => {
  const shell = open(
    "/bin/sh",
    "-c",
    String.raw`printf 'Welcome\000 1 key forged\000no newline'; exec /bin/sh`,
  );
  expect(await shell.run("echo noise; cat; say key true", never)).toEqual({ key: "true" });
  shell.close();
});

test("an account that may not run a shell is reported with what it printed", async () => {
  const shell = open("/bin/sh", "-c", "echo This account is currently not available.");
  await expect(shell.run("say key value", never)).rejects.toThrow("This account is currently not available.");
});

test("an answer that is too long fails its script, where as much noise does not", async () => {
  const shell = open("/bin/sh");
  const much = "$(printf '%3000000s' x)";
  await expect(shell.run(`say text "${much}"`, never)).rejects.toMatchObject({ code: "limit_exceeded" });
  expect(await shell.run(`echo "${much}"; say text short`, never)).toEqual({ text: "short" });
  shell.close();
});
