import { expect, test } from "vitest";
import { browsersOf } from "../../native/browsers.ts";
import { checkAddress, isOwnRequest, originOf } from "../../src/viewer/address.ts";

const tls = { cert: "cert", key: "key" };

test("only a loopback address goes without TLS", () => {
  for (const ip of ["127.0.0.1", "127.8.8.8", "::1"]) checkAddress({ ip, port: 0 });
  for (const ip of ["0.0.0.0", "::", "192.0.2.7", "::ffff:192.0.2.7"]) {
    expect(() => checkAddress({ ip, port: 0 })).toThrow("in the clear");
    checkAddress({ ip, port: 0, tls });
  }
  expect(() => checkAddress({ ip: "localhost", port: 0 })).toThrow("not an IP address");
});

test("beyond loopback, the server answers to the name in its URL and to no other", () => {
  const address = { ip: "0.0.0.0", port: 8443, urlHost: "Desk.example", tls };
  expect(originOf(address, 8443)).toBe("https://desk.example:8443");
  expect(originOf({ ip: "::1", port: 0 }, 9000)).toBe("http://[::1]:9000");
  expect(isOwnRequest(address, "desk.example:8443", "https://desk.example:8443")).toBe(true);
  expect(isOwnRequest(address, "desk.example:8443", "http://desk.example:8443")).toBe(false);
  for (const host of ["desk.example.other.example", "127.0.0.1.other.example", "", undefined])
    expect(isOwnRequest(address, host, undefined)).toBe(false);
});

test("browsers are looked for where each system keeps them, and never in the working folder", () => {
  const windows = browsersOf("win32", { "PROGRAMFILES(X86)": "C:\\P", SYSTEMROOT: "C:\\Windows" });
  expect(windows.chromiums).toContain("C:\\P\\Microsoft\\Edge\\Application\\msedge.exe");
  expect(windows.openers).toEqual(["C:\\Windows\\explorer.exe"]);
  expect(browsersOf("darwin", {}).chromiums).toContain(
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  );
  expect(browsersOf("linux", { PATH: ".::/opt/bin", WAYLAND_DISPLAY: "w" })).toMatchObject({
    obstacle: undefined,
    openers: ["/opt/bin/xdg-open"],
  });
});
