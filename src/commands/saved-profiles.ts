import { randomUUID } from "node:crypto";
import { link, mkdir, readdir, rm, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { unkept } from "../host/local/data-folder.ts";
import { renamePatiently } from "../host/local/rename.ts";
import { dataFolder } from "../protocol/caller-paths.ts";
import { isAbsent, messageOf, RdpError, systemCode } from "../protocol/errors.ts";
import type { Arguments, Caller } from "../protocol/messages.ts";
import { readSmallFile } from "../protocol/regular-file.ts";
import { displacedByHost } from "./host-flags.ts";
import { refusal } from "./refusal.ts";

const VERSION = 1;
const MAX_PROFILE_BYTES = 1024 * 1024;
const AGAIN = "Correct it, or save it anew with `rdp-cli profile save --replace`.";

export const profileName = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.@ -]{0,59}$/u, "expected up to 60 letters, digits, spaces and _ . @ -")
  .meta({ placeholder: "name" });

/** For every command that takes the host flags. A `default` in its other flags would hide the saved value. */
export const profileFlag = {
  profile: profileName.optional().describe("Take the flags that are not given from this saved profile"),
};

const stored = z.strictObject({
  version: z.literal(VERSION),
  flags: z.looseObject({ password: z.never().optional(), profile: z.never().optional() }),
});

/** Named sets of `connect`'s flags. Each has a file of its own, so that no save can undo another's. */
export class SavedProfiles {
  readonly #folder: string;

  constructor(caller: Caller) {
    this.#folder = join(dataFolder(caller), "profiles");
  }

  path(name: string): string {
    return join(this.#folder, `${name}.json`);
  }

  async names(): Promise<string[]> {
    const files = await readdir(this.#folder).catch((error) => (isAbsent(error) ? [] : this.#fail(error)));
    const names = files.filter((file) => file.endsWith(".json")).map((file) => file.slice(0, -5));
    return names.filter((name) => profileName.safeParse(name).success).sort();
  }

  async read(name: string): Promise<Arguments> {
    const path = this.path(name);
    const unusable = (why: string, hint = AGAIN): RdpError =>
      new RdpError("usage", `The profile ${path} ${why}.`, hint);
    let json: { version?: unknown } | null;
    try {
      json = JSON.parse(await readSmallFile(path, MAX_PROFILE_BYTES));
    } catch (error) {
      if (isAbsent(error)) throw await this.#notFound(name);
      // The parser's own message quotes the file.
      throw unusable(
        error instanceof SyntaxError ? "is not valid JSON in UTF-8" : `cannot be read: ${messageOf(error)}`,
      );
    }
    if (Number(json?.version) > VERSION) throw unusable("is from a newer rdp-cli", "Upgrade rdp-cli.");
    const { data } = stored.safeParse(json);
    if (!data)
      throw unusable(
        `must hold only "version": ${VERSION} and "flags", with no password or profile among them`,
      );
    return data.flags;
  }

  async save(name: string, flags: Arguments, replaces: boolean): Promise<void> {
    const text = `${JSON.stringify({ version: VERSION, flags }, null, 2)}\n`;
    if (Buffer.byteLength(text) > MAX_PROFILE_BYTES)
      throw new RdpError(
        "limit_exceeded",
        `A profile holds up to ${MAX_PROFILE_BYTES} bytes.`,
        "Save fewer flags.",
      );
    const draft = join(this.#folder, `.${randomUUID()}`);
    await mkdir(this.#folder, { recursive: true, mode: 0o700 }).catch((error) => this.#fail(error));
    try {
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await (replaces ? renamePatiently : link)(draft, this.path(name));
    } catch (error) {
      if (systemCode(error) !== "EEXIST") this.#fail(error);
      throw new RdpError("already_exists", `There is a profile ${name} already.`, "Pass --replace.");
    } finally {
      await rm(draft, { force: true });
    }
  }

  async remove(name: string): Promise<void> {
    await unlink(this.path(name)).catch(async (error) => {
      throw isAbsent(error) ? await this.#notFound(name) : this.#fail(error);
    });
  }

  async #notFound(name: string): Promise<RdpError> {
    const names = (await this.names()).slice(0, 20);
    const hint = names.length > 0 ? `There are: ${names.join(", ")}.` : "`rdp-cli profile save` makes one.";
    return new RdpError("not_found", `There is no profile ${JSON.stringify(name)}.`, hint);
  }

  #fail(error: unknown): never {
    throw unkept(`profiles in ${this.#folder}`, error);
  }
}

/** The flags that were `given`, over those of their profile that `input` has, but for the `displaced` ones. */
export async function withProfile<Flags extends { profile?: string; host?: string; local?: boolean }>(
  input: z.ZodType<Flags>,
  given: Flags,
  caller: Caller,
  displaced: object = {},
): Promise<Flags> {
  if (given.profile === undefined) return given;
  const profiles = new SavedProfiles(caller);
  const saved = await profiles.read(given.profile);
  const { data, error } = input.safeParse(saved);
  const dropped = { ...displaced, ...displacedByHost(given) };
  if (!error) {
    const kept = Object.entries(data).filter(([name]) => !(name in dropped));
    return { ...Object.fromEntries(kept), ...given };
  }
  const { message } = refusal("connect", error.issues, saved);
  throw new RdpError("usage", `In the profile ${profiles.path(given.profile)}: ${message}`, AGAIN);
}
