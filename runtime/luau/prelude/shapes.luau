-- Marks for what a Luau table cannot express: that it is a list even when empty, or the order of its keys.
-- The marks are kept beside the tables, so frozen tables and those with a metatable can have them too.

local place = ...

local LIST = true
local marks: { [any]: boolean | { string } } = setmetatable({}, { __mode = "k" }) :: any

-- The fields that watch.luau has taken out of a table, which still count as its own.
local heldAside: { [any]: { [any]: unknown } } = setmetatable({}, { __mode = "k" }) :: any

local null = newproxy(true)
getmetatable(null).__tostring = function()
	return "null"
end
getmetatable(null).__metatable = "The metatable is locked"

local function expectTable(value: unknown, position: number, name: string)
	if type(value) ~= "table" then
		place.raise(`invalid argument #{position} to '{name}' (table expected, got {typeof(value)})`)
	end
end

local function array(t)
	expectTable(t, 1, "array")
	marks[t] = LIST
	return t
end

local function object(t, keys: { string }?)
	expectTable(t, 1, "object")
	local order = {}
	if keys ~= nil then
		expectTable(keys, 2, "object")
		for index, key in ipairs(keys) do
			if type(key) ~= "string" then
				place.raise(`invalid argument #2 to 'object' (key {index} is a {typeof(key)}, not a string)`)
			end
			order[index] = key
		end
	end
	marks[t] = order
	return t
end

-- Stands in for table.clone, so that a copy keeps its mark.
local function clone(t)
	expectTable(t, 1, "clone")
	local ok, copy = pcall(table.clone, t)
	if not ok then
		place.raise(copy)
	end
	marks[copy] = marks[t]
	heldAside[copy] = heldAside[t] and table.clone(heldAside[t])
	return copy
end

return { LIST = LIST, marks = marks, heldAside = heldAside, null = null, array = array, object = object, clone = clone }
