/** Arguments that hold what is typed or pasted, or what a wait looks for, which is often the same. */
const TEXTS = ["text", "value"];
const NOISE = ["session", "observation", "timeout_ms"];
const SECRETS = ["password", "secrets"];

/** A command's arguments as the log has them. Variables and parameters never come with their values. */
export function redact(args: unknown, keepsText: boolean): unknown {
  if (Array.isArray(args)) return args.map((each) => redact(each, keepsText));
  if (typeof args !== "object" || args === null) return args;
  const shown = (name: string, value: unknown): unknown => {
    if (name === "app_env" || name === "params") return Object.keys(value ?? {});
    if (name === "param" && Array.isArray(value)) return value.map((pair) => /^\w+(?==)/.exec(pair)?.[0]);
    if (SECRETS.includes(name)) return "[secret]";
    // Each has an entry of its own when it runs, by which time its arguments are known to be what they seem.
    if (name === "steps" && Array.isArray(value)) return value.map((step) => step.do);
    if (keepsText) return redact(value, true);
    if (TEXTS.includes(name)) return { length: [...String(value)].length };
    return name === "keys" ? withoutCharacters(String(value)) : redact(value, false);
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
