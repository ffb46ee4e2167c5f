import * as z from "zod";

/** A policy as a session keeps it, with nothing left to read from a file. It is part of the session's record. */
export const policyRules = z.object({
  /** The SHA-256 of the file, for the audit log. Left out if there was none. */
  digest: z.string().optional(),
  /** Tool names. Left out, every command is allowed. */
  commands: z.array(z.string()).optional(),
  /** The SHA-256 of each approved flow file. Left out, any flow may run. */
  flows: z.array(z.string()).optional(),
  programs: z.array(z.string()).optional(),
  deniedKeys: z.array(z.string()),
  allowsSystemKeys: z.boolean(),
  readOnlyFiles: z.boolean(),
  approve: z.object({
    commands: z.array(z.string()),
    keys: z.array(z.string()),
    controls: z.array(z.string()),
  }),
  approvalSeconds: z.int(),
});

export type PolicyRules = z.output<typeof policyRules>;

export const NO_RULES: PolicyRules = {
  deniedKeys: [],
  allowsSystemKeys: false,
  readOnlyFiles: false,
  approve: { commands: [], keys: [], controls: [] },
  approvalSeconds: 120,
};
