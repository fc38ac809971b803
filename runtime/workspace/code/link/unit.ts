import type { Definition, FileFacts, Import, Reference } from "../syntax/facts.ts";
import type { ImportRule } from "../syntax/language.ts";
import { addTo } from "./project.ts";

/** The files of one language. */
export interface LanguageFiles {
  rule: ImportRule;
  /** Filled only where the names are global. */
  byQualifiedName: Map<string, LinkedDefinition[]>;
  methods: Map<string, LinkedDefinition[]>;
}

/** A source file while it is being linked. */
export interface LinkedFile {
  path: string;
  extraction: FileFacts;
  family: LanguageFiles;
  entities: LinkedDefinition[];
  top: Map<string, LinkedDefinition[]>;
  /** By the name that each binds. */
  imports: Map<string, Import>;
}

export interface LinkedDefinition {
  definition: Definition;
  unit: LinkedFile;
  parent: LinkedDefinition | undefined;
  members?: Map<string, LinkedDefinition[]>;
  /** The references that name its bases, and what each is written in. */
  bases?: { reference: Reference; from: LinkedDefinition }[];
}

/** What an import names: a file, or a package of several. */
export interface Module {
  units: LinkedFile[];
}

export type NameTarget = LinkedDefinition | Module;

export const isEntity = (meaning: NameTarget): meaning is LinkedDefinition => "definition" in meaning;

export const addMember = (holder: LinkedDefinition, member: LinkedDefinition): void => {
  holder.members ??= new Map();
  addTo(holder.members, member.definition.name, member);
};

const register = (entity: LinkedDefinition): void => {
  const { definition, unit, parent } = entity;
  const { kind, name, qualifiedName, owner, bodiless } = definition;
  const { rule, byQualifiedName, methods } = unit.family;
  // Rust's `mod m;` only says that the file is there.
  if (kind === "impl" || (kind === "namespace" && bodiless)) return;
  if (kind === "method" && !bodiless) addTo(methods, name, entity);
  const isNested = parent?.definition.kind === "function" || parent?.definition.kind === "method";
  if (isNested) return;
  if (parent) addMember(parent, entity);
  else if (!owner || kind === "namespace") addTo(unit.top, name, entity);
  const isReopened = kind === "namespace" && byQualifiedName.has(qualifiedName);
  if (rule.global && !isReopened) addTo(byQualifiedName, qualifiedName, entity);
};

export const unitOf = (path: string, extraction: FileFacts, family: LanguageFiles): LinkedFile => {
  const unit: LinkedFile = { path, extraction, family, entities: [], top: new Map(), imports: new Map() };
  for (const definition of extraction.definitions) {
    const entity = { definition, unit, parent: unit.entities[definition.parent ?? -1] };
    unit.entities.push(entity);
    register(entity);
  }
  for (const imported of extraction.imports) {
    if (imported.kind !== "all" && imported.local && !unit.imports.has(imported.local)) {
      unit.imports.set(imported.local, imported);
    }
  }
  return unit;
};
