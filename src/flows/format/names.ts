import { suggest } from "./fit.ts";
import type { Path } from "./flow.ts";
import type { Source } from "./source.ts";
import { foldName, isTemplate, partsOf, soleReference } from "./template.ts";

/** What is known of a name before the run. */
export interface Known {
  isSecret?: boolean;
  isParam?: boolean;
  /** If they are known. */
  fields?: string[];
}

export type Names = Map<string, Known>;

export function isSecret(value: unknown, names: Names): boolean {
  const reference = soleReference(value);
  return reference?.fields.length === 0 && names.get(reference.root)?.isSecret === true;
}

/** Reports each template in `value` that is malformed, or names what is not there. */
export function checkReferences(source: Source, path: Path, value: unknown, names: Names): void {
  if (typeof value === "object" && value !== null)
    for (const [key, inner] of Object.entries(value)) checkReferences(source, [...path, key], inner, names);
  if (!isTemplate(value)) return;
  const parts = partsOf(value);
  if (!parts) {
    source.report(
      path,
      'Only a name may stand in {{ }}, such as row.total or row["Net (€)"]. For the braces themselves, write {{ "{{" }}',
    );
  }
  for (const { root, fields } of parts?.filter((part) => typeof part !== "string") ?? []) {
    const known = names.get(root);
    const [field] = fields;
    if (!known)
      source.report(
        path,
        `\`${root}\` is no parameter, row or saved result here.${suggest(root, names.keys())}`,
      );
    else if (known.isSecret)
      source.report(path, `The secret \`${root}\` can only be the whole text of a \`type\` step`);
    else if (field !== undefined && known.fields?.every((other) => foldName(other) !== foldName(field))) {
      const others = known.fields.length > 0 ? `It has ${known.fields.join(", ")}` : "It has no fields";
      source.report(path, `\`${root}\` has no \`${field}\`. ${others}`);
    }
  }
}
