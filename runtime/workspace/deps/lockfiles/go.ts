import { relative, resolve } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import type { WorkTree } from "../../../base/host.ts";
import { filesUpward, type ProjectFile, readProjectFile } from "../packages/project-files.ts";
import type { LockedPackage, LockfileParser, PackageSource } from "./package.ts";

/** Each directive's words, its verb first, whether or not it stands in a block. */
export const directivesOf = (text: string): string[][] => {
  let block: string[] = [];
  return text.split("\n").flatMap((line) => {
    const words = (line.split("//", 1)[0]?.match(/"[^"]*"|[()]|[^\s()]+/g) ?? []).map((word) =>
      word.replaceAll('"', ""),
    );
    if (words.at(-1) === "(") block = words.slice(0, -1);
    else if (words[0] === ")") block = [];
    else if (words.length > 0 && words[1] !== "(") return [[...block, ...words]];
    return [];
  });
};

export const withVerb = (directives: string[][], verb: string): string[][] =>
  directives.filter(([first]) => first === verb).map((words) => words.slice(1));

const memberOf = (directives: string[][], location: string): LockedPackage[] =>
  withVerb(directives, "module").map(([name = ""]) => ({ name, version: "", source: { kind: "workspace", location } }));

/** The modules that `go.work` uses, as far as they are in the work tree. */
const membersOf = ({ root }: WorkTree, work: ProjectFile): LockedPackage[] =>
  withVerb(directivesOf(work.text), "use").flatMap(([location = ""]) => {
    const directory = resolve(work.directory, location);
    const file = relative(root, directory).startsWith("..") ? undefined : readProjectFile(root, directory, "go.mod");
    return memberOf(directivesOf(file?.text ?? ""), location);
  });

/** By `MODULE` or `MODULE@VERSION`. */
const replacementsOf = (directives: string[][]): Map<string, PackageSource> =>
  new Map(
    withVerb(directives, "replace").map((words) => {
      const [from = "", location = ""] = words.join("@").split("@=>@");
      return [from, { kind: "replaced", location }];
    }),
  );

export const parseGoMod: LockfileParser = ({ text, path }, workTree) => {
  const directives = directivesOf(text);
  if (directives.some(([verb = ""]) => !/^[a-z]+$/.test(verb)))
    throw new JouetError("usage", `${path} has a line that is no directive`);
  const [work] = filesUpward(workTree, ["go.work"]);
  const replacements = replacementsOf([...directives, ...directivesOf(work?.text ?? "")]);
  const own = memberOf(directives, ".");
  const members = new Map([...(work ? membersOf(workTree, work) : []), ...own].map((each) => [each.name, each]));
  const required = withVerb(directives, "require").map(([name = "", version]): LockedPackage => {
    if (!version?.startsWith("v")) throw new JouetError("usage", `${path}: a \`require\` needs a module and a version`);
    const source = replacements.get(`${name}@${version}`) ?? replacements.get(name) ?? { kind: "registry" };
    return members.get(name) ?? { name, version, source };
  });
  return [...members.values(), ...required];
};
