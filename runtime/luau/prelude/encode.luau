-- Writes a message for the host. The format is described in wire.ts.
-- Tables are read raw: a metamethod could call the host while a message is half written.

local place, shapes = ...
local marks, heldAside, LIST, null = shapes.marks, shapes.heldAside, shapes.LIST, shapes.null

local NIL, FALSE, TRUE, NUMBER, STRING, LIST_TAG, OBJECT, NULL = 0, 1, 2, 3, 4, 5, 6, 7
local HEADER_BYTES = 4

-- A table is written out each time it is referred to, so a few small ones can describe something enormous.
local MAX_DEPTH, MAX_VALUES, MAX_MIB = 200, 2000000, 64

local bytes: buffer, at: number, valuesLeft: number, ancestors: { [any]: boolean }

local function refuse(what: string): never
	return place.raise(`cannot pass {what} out of Luau`)
end

local function grow(needed: number)
	local limit = MAX_MIB * 2 ^ 20
	if needed > limit then
		refuse(`more than {MAX_MIB} MiB`)
	end
	local larger = buffer.create(math.min(math.max(buffer.len(bytes) * 2, needed + 1024), limit))
	buffer.copy(larger, 0, bytes, 0, at)
	bytes = larger
end

-- Writes a tag, and returns where the `size` bytes after it go.
local function open(tag: number, size: number): number
	local start = at
	local finish = start + 1 + size
	if finish > buffer.len(bytes) then
		grow(finish)
	end
	buffer.writeu8(bytes, start, tag)
	at = finish
	return start + 1
end

local function writeString(text: string)
	local start = open(STRING, 4 + #text)
	buffer.writeu32(bytes, start, #text)
	buffer.writestring(bytes, start + 4, text)
end

local function openTable(tag: number, count: number)
	valuesLeft -= count
	if valuesLeft < 0 then
		refuse(`more than {MAX_VALUES} values`)
	end
	local start = open(tag, 4)
	buffer.writeu32(bytes, start, count)
end

-- The length of a table that is a list, holes included; nil for an object.
local function listLength(t): number?
	local mark = marks[t]
	if mark and mark ~= LIST then
		return nil
	end
	local count, last = 0, 0
	for key in next, t do
		if type(key) ~= "number" or key < 1 or key % 1 ~= 0 then
			return nil
		end
		count += 1
		last = math.max(last, key)
	end
	-- Without a mark, a table keyed by a few scattered numbers is a map.
	return if mark or (rawget(t, 1) ~= nil and last <= count * 2) then last else nil
end

-- An object's fields by name, and those names in the order to write them.
local function fieldsOf(t): ({ [string]: unknown }, { string })
	local fields, names = {}, {}
	for key, field in next, t do
		if type(key) ~= "string" and type(key) ~= "number" then
			refuse(`a table with a {type(key)} as a key`)
		end
		local name = tostring(key)
		if fields[name] ~= nil then
			refuse(`a table with both {name} and "{name}" as keys`)
		end
		fields[name] = field
		table.insert(names, name)
	end
	if heldAside[t] then
		for name, field in heldAside[t] do
			fields[name] = field
			table.insert(names, name)
		end
	end
	table.sort(names)
	return fields, names
end

local writeValue

local function writeObject(t, depth: number)
	local fields, names = fieldsOf(t)
	openTable(OBJECT, #names)
	local order = marks[t]
	if type(order) == "table" then
		names = table.move(names, 1, #names, #order + 1, table.clone(order))
	end
	for _, name in names do
		local field = fields[name]
		if field ~= nil then
			fields[name] = nil
			writeString(name)
			writeValue(field, depth)
		end
	end
end

local function writeTable(t, depth: number)
	if ancestors[t] then
		refuse("a table that contains itself (a cycle)")
	elseif depth > MAX_DEPTH then
		refuse(`tables nested more than {MAX_DEPTH} deep`)
	end
	ancestors[t] = true
	local length = listLength(t)
	if length then
		openTable(LIST_TAG, length)
		for index = 1, length do
			local item = rawget(t, index)
			writeValue(if item == nil then null else item, depth)
		end
	else
		writeObject(t, depth)
	end
	ancestors[t] = nil
end

function writeValue(value: any, depth: number)
	local kind = type(value)
	if kind == "string" then
		writeString(value)
	elseif kind == "number" then
		local start = open(NUMBER, 8)
		buffer.writef64(bytes, start, value)
	elseif kind == "table" then
		writeTable(value, depth + 1)
	elseif kind == "boolean" then
		open(if value then TRUE else FALSE, 0)
	elseif kind == "nil" then
		open(NIL, 0)
	elseif value == null then
		open(NULL, 0)
	else
		refuse(`a {kind}`)
	end
end

-- Returns the buffer that holds the message: `scratch` if it was large enough.
return function(scratch: buffer, request: number, ...: unknown): buffer
	bytes, at, valuesLeft, ancestors = scratch, HEADER_BYTES, MAX_VALUES, {}
	buffer.writeu32(bytes, 0, request)
	local values = table.pack(...)
	openTable(LIST_TAG, values.n)
	for index = 1, values.n do
		writeValue(values[index], 0)
	end
	local message = bytes
	bytes = scratch
	return message
end
