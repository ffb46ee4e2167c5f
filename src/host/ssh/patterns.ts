/** OpenSSH's lists: one pattern must fit, and none that starts with `!` may. */
export function fitsList(patterns: string[], name: string): boolean {
  const fitting = patterns.filter((pattern) => fits(pattern.replace(/^!/, ""), name));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}

/** A list of host names with commas, in which letter case does not count. */
export function fitsHosts(list: string, host: string): boolean {
  return fitsList(list.toLowerCase().split(","), host.toLowerCase());
}

/** `*` and `?` patterns. A regular expression would take exponential time over many stars. */
export function fits(pattern: string, name: string): boolean {
  let at = 0;
  let star: { pattern: number; name: number } | undefined;
  for (let index = 0; index < name.length; ) {
    if (pattern[at] === "*") {
      star = { pattern: ++at, name: index };
    } else if (pattern[at] === "?" || pattern[at] === name[index]) {
      at++;
      index++;
    } else if (star) {
      at = star.pattern;
      index = ++star.name;
    } else return false;
  }
  return /^\**$/.test(pattern.slice(at));
}
