import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import { parse } from "yaml";
import type { Cli } from "../rig/cli.ts";
import { failure, test } from "./fixtures.ts";

const HEAD = "version: 1\nname: test\nsteps:\n";

async function validate(cli: Cli, content: string | Buffer, name = "flow.yaml") {
  await writeFile(join(cli.folder, name), content);
  return cli.run(["flow", "validate", name]);
}

test("every mistake is reported at once, each at its line and column", async ({ cli }) => {
  // A mistake begins at the character after each », and what follows « is a part of its message.
  const marked = `version: 1
name: »bad one « letters
params:
  pin: { type: secret, »default: x } « never stored
  n: { type: integer, default: »many } « whole number
steps:
  - { do: »clik } « Did you mean \`click\`
  - { do: click, »nam: Note } « Did you mean \`name\`
  - »{ do: click } « is required
  - { do: click, ref: »e7 } « outlast
  - { do: type, text: »"x {{ pin }}" } « whole text
  - { do: type, text: »{{ n }} } « in quotes
  - { do: type, text: »007 } « read as 7
  - { do: type, text: a, »text: b } « twice
  - { do: type, text: »"{{ 1+1 }}" } « Only a name
  - »{ do: key, keys: ctrl+foo } « no key named
  - { do: key, keys: "ctrl+{{ n }}" }
  - { do: click, x: "{{ n }}", y: »"{{ later }}" } « no parameter
  - { do: read, save: later }
  - { do: type, text: »"{{ later.txt }}" } « has no \`txt\`
  - { do: key, keys: a, until: { condition: window, »titel: x } } « not known
  - »{ do: assert, condition: window, text: x } « takes no
  - »{ do: wait, condition: text } « needs a text
  - »{ do: key, keys: a, until: { condition: file } } « needs a name
  - »{ do: assert, condition: element } « needs something
  - »{ do: find } « is required
  - { do: click, image: »absent.png } « no file
  - { do: key, keys: a, until: [{ condition: element, image: »absent.png }] } « no file
  - { do: call, flow: »flow.yaml } « call itself
  - { do: call, flow: »absent.yaml } « no file
  - do: foreach
    list: [a]
    key: "{{ row }}"
    steps:
      - { do: click, name: Save, »commit: true } « Nothing shows`.split("\n");
  const mistakes = marked.flatMap((text, at) =>
    text.includes("»")
      ? {
          line: at + 1,
          column: text.indexOf("»") + 1,
          message: expect.stringContaining(text.replace(/.* « /, "")),
        }
      : [],
  );
  const lines = marked.map((text) => text.replaceAll(/»| « .*/g, ""));
  for (const content of [lines.join("\n"), Buffer.from(`\uFEFF${lines.join("\r\n")}`, "utf16le")])
    expect(await validate(cli, content)).toMatchObject(
      failure("flow_invalid", "flow.yaml:2:7", { mistakes }),
    );
});

test.for([
  ["a size", `${HEAD}#${"x".repeat(1024 * 1024)}`, "limit_exceeded", "over 1 MiB"],
  [
    "a step count",
    HEAD + "  - { do: status }\n".repeat(10_001),
    "flow_invalid",
    ":10004:5: A flow has up to 10000",
  ],
  [
    "nested steps",
    `${HEAD}  - ${"{ do: if, value: 1, then: [".repeat(11)}{ do: status }${"]}".repeat(11)}`,
    "flow_invalid",
    "10 deep",
  ],
  ["nested data", "[".repeat(100_000) + "]".repeat(100_000), "flow_invalid", "nested"],
  ["an alias", `${HEAD}  - &a { do: status }\n  - *a`, "flow_invalid", ":5:5: Aliases"],
  ["a tag", `${HEAD}  - !!js/function x`, "flow_invalid", ":4:5:"],
  ["a later version", "version: 2\nsteps: 1", "flow_invalid", "upgrade"],
  ["an empty file", "", "flow_invalid", ":1:1:"],
])("refuses %s", async ([, content, code, message], { cli }) => {
  expect(await validate(cli, content as string)).toMatchObject(failure(code as string, message));
});

test("the published schema takes the packs and the manual's flows, and refuses bad steps", async ({
  cli,
}) => {
  const root = new URL("../../", import.meta.url).pathname;
  const fits = new Ajv2020({ strictTypes: false }).compile(
    JSON.parse(await readFile(`${root}flow.schema.json`, "utf8")),
  );
  const packed = (await readdir(`${root}packs`, { recursive: true })).filter((name) =>
    name.endsWith(".yaml"),
  );
  for (const name of packed)
    expect(fits(parse(await readFile(`${root}packs/${name}`, "utf8"))), name).toBe(true);
  const manual = [...(await readFile(`${root}docs/flows.md`, "utf8")).matchAll(/```yaml\n(version.*?)```/gs)];
  expect(manual).toHaveLength(2);
  for (const [, text = ""] of manual) {
    expect(fits(parse(text)), text).toBe(true);
    expect(await validate(cli, JSON.stringify(parse(text), null, "\t"), "flow.json")).toMatchObject({
      ok: true,
    });
  }
  const takes = (step: object) =>
    fits({ version: 1, name: "a", steps: [{ do: "if", value: 1, else: [step] }] });
  expect(takes({ do: "click", x: "{{ x }}", y: 2 })).toBe(true);
  for (const step of [
    { do: "clik" },
    { do: "click", x: "left" },
    { do: "key" },
    { do: "status", session: "s" },
  ])
    expect(takes(step), JSON.stringify(step)).toBe(false);
});
