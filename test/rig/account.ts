import { createHmac } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { removeScratch } from "./programs.ts";

export interface Account {
  /** The login shell. */
  shell?: string;
  password?: string;
  /** Whether PAM also asks for a one-time code, of the series that `oneTimeCode` gives. */
  wantsCode?: boolean;
}

const CODE_SECRET = Buffer.from("a secret of the rig's");

/** HOTP, RFC 4226. */
export function oneTimeCode(counter: number): string {
  const message = Buffer.alloc(8);
  message.writeUInt32BE(counter, 4);
  const mac = createHmac("sha1", CODE_SECRET).update(message).digest();
  const number = mac.readUInt32BE(mac.readUInt8(19) & 15) & 0x7fffffff;
  return String(number % 1e6).padStart(6, "0");
}

function library(name: string): string {
  const folders = readdirSync("/usr/lib").map((folder) => join("/usr/lib", folder));
  const path = ["/usr/lib64", "/usr/lib", ...folders].map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`${name} is not installed. Run "npm run setup".`);
  return path;
}

/**
 * Gives the tests' own user another shell or password, in the eyes of one sshd. The machine's accounts are not
 * touched: nss_wrapper and pam_wrapper read files in `folder` instead.
 */
export async function disguise(folder: string, home: string, account: Account) {
  const { username, uid, gid } = userInfo();
  const { shell = "/bin/sh", password = "", wantsCode } = account;
  const at = (name: string) => join(folder, name);
  const files = {
    passwd: `${username}:x:${uid}:${gid}::${home}:${shell}\nsshd:x:65533:65533::/run/sshd:/bin/false\n`,
    group: `${username}:x:${gid}:\n`,
    passdb: `${username}:${password}:sshd\n`,
    codes: `HOTP ${username} - ${CODE_SECRET.toString("hex")}\n`,
    "pam/sshd": [
      `auth requisite ${library("pam_wrapper/pam_matrix.so")} passdb=${at("passdb")}`,
      ...(wantsCode ? [`auth required pam_oath.so usersfile=${at("codes")} window=5`] : []),
      "account required pam_permit.so",
      "session required pam_permit.so\n",
    ].join("\n"),
  };
  await mkdir(at("pam"));
  for (const [name, text] of Object.entries(files)) await writeFile(at(name), text);
  return {
    env: {
      LD_PRELOAD: `${library("libnss_wrapper.so")} ${library("libpam_wrapper.so")}`,
      NSS_WRAPPER_PASSWD: at("passwd"),
      NSS_WRAPPER_GROUP: at("group"),
      PAM_WRAPPER: "1",
      PAM_WRAPPER_SERVICE_DIR: at("pam"),
    },
    /** pam_wrapper copies its files to a folder in /tmp for each process, and sshd ends too abruptly to remove it. */
    async tidy() {
      for (const name of readdirSync("/tmp").filter((name) => /^pam\.\w+$/.test(name))) {
        const rules = await readFile(`/tmp/${name}/sshd`, "utf8").catch(() => "");
        if (rules.includes(at("passdb"))) await removeScratch(`/tmp/${name}`);
      }
    },
    setPassword: (changed: string) => writeFile(at("passdb"), `${username}:${changed}:sshd\n`),
  };
}
