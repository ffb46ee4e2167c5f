import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { redact } from "../../src/audit/redact.ts";
import { parse } from "../../src/cli/parse.ts";
import { region } from "../../src/commands/fields.ts";
import { vocabularyOf } from "../../src/commands/flows/vocabulary.ts";
import { SavedProfiles } from "../../src/commands/saved-profiles.ts";
import { COMMANDS } from "../../src/commands/table.ts";
import { keysymsOfText, parseChords } from "../../src/desktop/keysyms.ts";
import { parseCsv } from "../../src/flows/csv.ts";
import { loadFlow } from "../../src/flows/format/load.ts";
import { misfit } from "../../src/flows/format/params.ts";
import { fill } from "../../src/flows/format/template.ts";
import { nameJudge, nativePath, toPosixPath } from "../../src/host/local/names.ts";
import { compilePattern } from "../../src/host/name-pattern.ts";
import { parseAddress } from "../../src/host/ssh/address.ts";
import { planHops } from "../../src/host/ssh/hops.ts";
import { readKeyFile } from "../../src/host/ssh/key-file.ts";
import { keysFor, knownLine, parsePublicKey } from "../../src/host/ssh/known-hosts.ts";
import { likeness, lineWith, nearness } from "../../src/perception/names.ts";
import { readPolicy } from "../../src/policy/policy-file.ts";
import type { Flag } from "../../src/protocol/manifest.ts";
import { SecretMask } from "../../src/protocol/secrets.ts";
import { Wording } from "../../src/protocol/wording.ts";
import { caller, folder, saved } from "./files.ts";
import { fuzz } from "./harness.ts";

const never = new AbortController().signal;

// No `Match exec` and no `Include`: a damaged one would run or read something at random.
fuzz("ssh_config", {
  samples: [
    `Host web w* !db\n  HostName %h.example # note\n  User="ann"\n  Port 2222\n  IdentityFile ~/a\\ b/%r\n  ProxyJump bo@[::1]:22,gate\nHost *\n  IdentityAgent \${HOME}/%C\n`,
    "IgnoreUnknown No*\nNovel 1\nMatch !user x host w?b localnetwork 127.0.0.0/8\n ProxyCommand relay %h %p\nMatch final\n UserKnownHostsFile /k/%k none\n CanonicalizeHostname no\n",
  ],
  swellings: [" ", "*"],
  parse: (input) => planHops({ host: "web", ssh_config: saved("config", input) }, caller, never),
});

execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "id")]);
const publicKey = readFileSync(join(folder, "id.pub"), "utf8");

fuzz("known_hosts", {
  samples: [
    `# note\n@revoked w*,![db]:22 ${publicKey}${knownLine("web", parsePublicKey(publicKey) as Buffer, true)}`,
  ],
  swellings: [" ", "\n"],
  parse: (input) => keysFor("web", `${input}`, "file"),
});

fuzz("a key file", {
  samples: [
    readFileSync(join(folder, "id")),
    publicKey,
    generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }),
  ],
  parse: (input) => readKeyFile(saved("key", input)),
});

fuzz("an SSH address", {
  samples: ["ssh://ann@web.example:22/", "a@b@[fe80::1%eth0]:2"],
  parse: (input) => parseAddress(`${input}`, "--host"),
});

fuzz("a pattern for names", {
  samples: ["*a*[a-z]?[!0-9].pdf"],
  swellings: ["*a", "["],
  parse: (input) => compilePattern(`${input}`).test("a".repeat(255)),
});

fuzz("key chords", {
  samples: ["ctrl+shift+s Page_Down ctrl++ é F5"],
  maxBytes: 4096,
  parse: (input) => [redact({ keys: `${input}` }, false), parseChords(`${input}`)],
});

fuzz("text to type", { samples: ["a\r\nb\t審😀"], parse: (input) => keysymsOfText(`${input}`) });

fuzz("a region", { samples: [" 1, 2 ,030,4"], parse: (input) => region.safeParse(`${input}`) });

fuzz("a selector's name, against an app's", {
  samples: ["Save  As… (Ctrl+S) :", "保存(_S)... 1,5 (F3)"],
  swellings: [" ", " (Ctrl+S)"],
  parse(input) {
    const [wanted, name] = [`${input}`.slice(0, 500), `${input}`];
    return [likeness(wanted, `${name}.`), nearness(wanted, name), lineWith(wanted, name)];
  },
});

fuzz("a secret", {
  samples: ["p|ass-w0rd\\é]"],
  maxBytes: 1024,
  parse(input) {
    const mask = new SecretMask();
    mask.add(`${input}`);
    return mask.apply(`${input}`);
  },
});

const wording = new Wording(["files list", "click"], ["path", "x"], (name) => name);
fuzz("an error to reword", {
  samples: ['`click` has no --x or --path. See `rdp-cli files list --path a --help`, not "a \\" --x".'],
  swellings: ['\\"', "--x or "],
  parse: (input) => wording.ofError({ code: "usage", message: `${input}`, hint: `${input}`, details: {} }),
});

const scope = new Map([["row", { "Net sum": 1, list: ["a"] }]]);
fuzz("a flow's template", {
  samples: [`a {{ row.net sum }} {{{ row["list"][0] }}} {{ '{{' }}`, "{{row.list }}"],
  swellings: [" ", "{"],
  parse: (input) => fill(`${input}`, scope),
});

const vocabulary = vocabularyOf(COMMANDS);
fuzz("a flow file", {
  samples: ["gedit/replace-all", "chromium/open"].map((name) =>
    readFileSync(new URL(`../../packs/${name}.yaml`, import.meta.url)),
  ),
  parse: (input) => loadFlow(saved("flow.yaml", input), vocabulary, async (path) => path),
});

fuzz("a flow's parameter", {
  samples: ["-1234.5", '["a",1]', "true"],
  swellings: ["1", "["],
  parse: (input) =>
    (["integer", "number", "boolean", "list"] as const).map((type) => misfit({ type }, `${input}`)),
});

fuzz("a path on Windows", {
  samples: ["c:\\Users\\ann\\a b.txt", "\\\\web\\share\\co. a.txt"],
  swellings: ["\\", ". "],
  maxBytes: 4096,
  parse: (input) => [nameJudge("win32")(`${input}`), nativePath(toPosixPath(`${input}`, "win32"), "win32")],
});

fuzz("a CSV", {
  samples: ['Report\nId;Net sum;\n1;"2;5 ""x""";\n\n2;3\n', "id,name\n1,a\n"],
  swellings: [";", ",", "\n", "R"],
  parse: (input) => parseCsv("rows.csv", `${input}`, ["id"]),
});

fuzz("a policy", {
  samples: [
    "version: 1\ncommands: [click, files_*]\ndeny_keys:\n  - &k ctrl+q\napprove:\n  keys: [*k]\n  controls: ['Pay']\napproval_seconds: 5\n",
  ],
  parse: (input) => readPolicy(saved("policy.yaml", input), ["click", "files_list"]),
});

fuzz("a saved profile", {
  samples: ['{"version":1,"flags":{"host":"web","app_args":["a"]}}'],
  parse(input) {
    saved("profiles/one.json", input);
    return new SavedProfiles(caller).read("one");
  },
});

const flags = (["string", "number", "boolean", "json", "list"] as const).map(
  (kind): Flag => ({ name: `a_${kind}`, kind, placeholder: kind, description: "", stdin: kind === "string" }),
);
const commands = ["files list", "files stat", "click"].map(
  (name) => ({ name, summary: "", example: "", effect: "observe", flags }) as const,
);
fuzz("a command line", {
  samples: [
    'files list --a-string=x --a-number -1.5 --a-boolean --a-json {"a":[1]} --a-list a --a-list b',
    "help files",
    "click --a-json ['a\\'b']",
    "click --a-string-stdin",
    "files --help-json",
  ],
  swellings: ["help ", "-"],
  parse: (input) => parse(`${input}`.split(" "), { version: "", build: "", commands }),
});
