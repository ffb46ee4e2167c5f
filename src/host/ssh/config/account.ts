import { type UserInfo, userInfo } from "node:os";

let account: UserInfo<string> | undefined;

/** The account that rdp-cli runs as. In a container it may have no name, and then goes by its number. */
export function localAccount(): Pick<UserInfo<string>, "username" | "uid"> {
  try {
    account ??= userInfo();
    return account;
  } catch {
    const uid = process.getuid?.() ?? -1;
    return { username: String(uid), uid };
  }
}
