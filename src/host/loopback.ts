import { BlockList, isIPv6 } from "node:net";

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export function isLoopback(ip: string): boolean {
  return loopback.check(ip, isIPv6(ip) ? "ipv6" : "ipv4");
}
