import type { Definition, Extraction, Import, Reference } from "../syntax/facts.ts";
import type { ImportRule } from "../syntax/language.ts";
import { addTo } from "./project.ts";

/** The files of one language. */
export interface Family {
  rule: ImportRule;
  /** Filled only where the names are global. */
  byQualifiedName: Map<string, Entity[]>;
  methods: Map<string, Entity[]>;
}

/** A source file while it is being linked. */
export interface Unit {
  path: string;
  extraction: Extraction;
  family: Family;
  entities: Entity[];
  top: Map<string, Entity[]>;
  /** By the name that each binds. */
  imports: Map<string, Import>;
}

export interface Entity {
  definition: Definition;
  unit: Unit;
  parent: Entity | undefined;
  members?: Map<string, Entity[]>;
  /** The references that name its bases, and what each is written in. */
  bases?: { reference: Reference; from: Entity }[];
}

/** What an import names: a file, or a package of several. */
export interface Module {
  units: Unit[];
}

export type Meaning = Entity | Module;

export const isEntity = (meaning: Meaning): meaning is Entity => "definition" in meaning;

export const addMember = (holder: Entity, member: Entity): void => {
  holder.members ??= new Map();
  addTo(holder.members, member.definition.name, member);
};

const register = (entity: Entity): void => {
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

export const unitOf = (path: string, extraction: Extraction, family: Family): Unit => {
  const unit: Unit = { path, extraction, family, entities: [], top: new Map(), imports: new Map() };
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
