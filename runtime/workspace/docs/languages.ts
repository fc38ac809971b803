export const DOCS_LANGUAGES = ["rust", "ts", "python", "go"] as const;

export type DocsLanguage = (typeof DOCS_LANGUAGES)[number];
