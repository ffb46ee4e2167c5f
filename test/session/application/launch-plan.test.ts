import { expect, test } from "vitest";
import { planLaunch } from "../../../src/session/application/launch-plan.ts";

const plan = (program: string, args: string[], profile?: string, realProgram = program) =>
  planLaunch(
    { application: program, args, env: {}, profile },
    { home: "/home/a b", program, realProgram },
    "/tmp/s",
  );

test.each([
  ["/usr/bin/chromium", ["--user-data-dir=/mine"]],
  ["/usr/bin/firefox-esr", ["-P", "work"]],
  ["/usr/bin/firefox", ["--profile", "/mine"]],
  ["/usr/bin/localc", ["-env:UserInstallation=file:///mine"]],
  ["/usr/bin/chromedriver", []],
  ["/usr/bin/locale", []],
])("%s %j is started as given", (program, args) => {
  expect(plan(program, args).argv).toEqual([program, ...args]);
  expect(() => plan(program, args, "work")).toThrow(expect.objectContaining({ code: "usage" }));
});

test("a browser is known by where its link leads", () => {
  expect(plan("/usr/bin/x-www-browser", [], undefined, "/usr/lib/firefox-esr/firefox-esr").argv).toContain(
    "/tmp/s/profile",
  );
});

test("LibreOffice gets its kept profile as a URL", () => {
  expect(plan("/usr/bin/soffice", ["a.odt"], "büro").argv).toEqual([
    "/usr/bin/soffice",
    "-env:UserInstallation=file:///home/a%20b/.rdp-cli/app-profiles/libreoffice/b%C3%BCro",
    "a.odt",
  ]);
});
