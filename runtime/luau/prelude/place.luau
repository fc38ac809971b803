-- Finds the program's own place on the stack, so that no error points into the prelude.

local PRELUDE = debug.info(1, "s")

local function current(): (string?, number?)
	local level = 2
	while true do
		local file, line = debug.info(level, "sl")
		if file ~= PRELUDE and file ~= "[C]" then
			return file, line
		end
		level += 1
	end
end

local function raise(message: string): never
	local file, line = current()
	error(if file then `{file}:{line}: {message}` else message, 0)
end

return { current = current, raise = raise }
