import { routine, user } from "../support/cli.ts";

export const READ = { capabilities: "github.read" };
export const WRITE = { capabilities: "github.read, github.write" };
export const COMMENTS = "/repos/acme/widgets/issues/1/comments";

/** A user who tries out a routine named `mine`: `run(body, header, ...words)`. The body starts on line 4. */
export const author = async () => {
  const me = await user();
  const run = (body, header = {}, ...words) => {
    me.save("mine", routine(body, header));
    return me.joue("mine", ...words);
  };
  /** What these Luau expressions come to, as JSON. One that raises gives `{ raised }`. */
  const evaluate = async (expressions, header, ...words) => {
    const thunks = expressions.map((expression) => `try(function() return ${expression} end)`);
    const body = `local function try(f)
      local ok, value = pcall(f)
      if not ok then return { raised = tostring(value) } end
      return if value == nil then joue.null else value
    end
    return { ${thunks.join(",\n")} }`;
    return (await run(body, header, "--json", ...words)).json;
  };
  return { ...me, run, evaluate };
};
