/** Arguments that hold what is typed or pasted, or what a wait looks for, which is often the same. */
const TEXTS = ["text", "value"];
const NOISE = ["session", "observation", "timeout_ms"];
/** Arguments that are logged as they are. Any other is withheld, so that a new one cannot carry a secret there. */
const OPEN = new Set(
  `after any app_args app_profile application argv as button class column condition count dx dy expires_in file
  format height hold_ms id image junit ledger limit listen local max_width message method modifiers name nth option
  out parallel path pattern port profile quiet_ms ref region role row run secret settle_ms since source state title
  tls_cert tls_key to to_ref to_x to_y transfer_id type uncertain until url_host viewer width window within x y`.split(
    /\s+/,
  ),
);
export const WITHHELD = "[secret]";

/** A command's arguments as the log has them. Variables and parameters never come with their values. */
export function redact(args: unknown, keepsText: boolean): unknown {
  if (Array.isArray(args)) return args.map((each) => redact(each, keepsText));
  if (typeof args !== "object" || args === null) return args;
  const shown = (name: string, value: unknown): unknown => {
    if (name === "app_env" || name === "params") return Object.keys(value ?? {});
    if (name === "param" && Array.isArray(value)) return value.map((pair) => /^\w+(?==)/.exec(pair)?.[0]);
    // Each has an entry of its own when it runs, by which time its arguments are known to be what they seem.
    if (name === "steps" && Array.isArray(value)) return value.map((step) => step.do);
    if (TEXTS.includes(name)) return keepsText ? value : { length: lengthOf(String(value)) };
    if (name === "keys") return keepsText ? value : withoutCharacters(String(value));
    return value === true || OPEN.has(name) ? redact(value, keepsText) : WITHHELD;
  };
  const entries = Object.entries(args).filter(
    ([name, value]) => !NOISE.includes(name) && value !== undefined && value !== false,
  );
  return Object.fromEntries(entries.map(([name, value]) => [name, shown(name, value)]));
}

/** `key` can spell a password out, so a key that only makes a character is not named. */
function withoutCharacters(keys: string): string {
  return keys.replaceAll(/(?<=^|\s)(shift\+)?\S(?=\s|$)/giu, "•");
}

function lengthOf(text: string): number {
  let length = 0;
  for (const _ of text) length++;
  return length;
}
