/** ssh2 has no public list of its algorithms. package.json pins its version. */
declare module "ssh2/lib/protocol/constants.js" {
  const constants: Record<`${"DEFAULT" | "SUPPORTED"}_${"KEX" | "CIPHER" | "MAC"}`, string[]>;
  export default constants;
}

declare module "ssh2/lib/protocol/SFTP.js" {
  const sftp: { SFTP: { prototype: { push(data: Buffer | null): void } } };
  export default sftp;
}
