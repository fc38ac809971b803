import { readdir, readFile, writeFile } from "node:fs/promises";
import type { BundledPackage } from "./bundled.ts";

/** These are inside the wasm files, whose packages have no licence file of theirs to copy. */
const IN_WASM = [
  "Luau\n\nCopyright (c) 2019-2025 Roblox Corporation\nCopyright (c) 1994-2019 Lua.org, PUC-Rio.",
  "Emscripten and musl libc\n\nCopyright (c) 2010-2014 Emscripten authors\nCopyright (c) 2005-2020 Rich Felker, et al.",
  "The tree-sitter grammars of C++, Go, Java, Python, Ruby, Rust and TypeScript\n\nCopyright (c) Max Brunsfeld, Ayman Nadeem, Rob Rix, Maxim Sokolov and the other tree-sitter authors",
];

const ISC = `Permission to use, copy, modify, and/or distribute this software for any purpose with or without fee is hereby
granted, provided that the above copyright notice and this permission notice appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS SOFTWARE INCLUDING ALL
IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR ANY SPECIAL, DIRECT,
INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN
ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF OR IN CONNECTION WITH THE USE OR PERFORMANCE OF
THIS SOFTWARE.`;

const packageNotice = async ({ folder, manifest }: BundledPackage, mit: string): Promise<string> => {
  const { name, version, license, author } = manifest;
  const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
  const terms = { MIT: mit, ISC }[license as string];
  if (!file && !terms) throw new Error(`${name} is bundled and has no licence file`);
  const holder = typeof author === "string" ? author : author?.name;
  const text = file
    ? await readFile(`${folder}/${file}`, "utf8")
    : `Copyright (c) ${holder ?? `the ${name} authors`}\n\n${terms}`;
  return `${name} ${version}\n\n${text.trim()}`;
};

/** The licence of everything that the bundle holds. */
export const writeNotices = async (bundled: BundledPackage[], outdir: string): Promise<void> => {
  const ours = await readFile("LICENSE", "utf8");
  const mit = ours.slice(ours.indexOf("Permission is hereby granted")).trim();
  const packages = await Promise.all(bundled.map((each) => packageNotice(each, mit)));
  const notices = [...IN_WASM.map((holders) => `${holders}\n\n${mit}`), ...packages];
  await writeFile(`${outdir}/THIRD-PARTY-NOTICES.txt`, `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
};
