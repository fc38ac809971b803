import type { Grammar } from "../syntax/file-types.ts";
import type { Language } from "../syntax/language.ts";
import { cpp } from "./cpp.ts";
import { go } from "./go.ts";
import { java } from "./java.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";
import { typescript } from "./typescript.ts";

export const LANGUAGES: Record<Grammar, Language> = { typescript, tsx: typescript, python, rust, go, java, ruby, cpp };
