-- Put ahead of each script under test, on its first line. show writes values in a form that is the same everywhere.
local function show(...)
  local function one(v, depth)
    local kind = type(v)
    if kind == 'string' then
      return '"' .. v:gsub('[%c"\\\128-\255]', function(c) return ('\\%03d'):format(c:byte()) end) .. '"'
    elseif kind == 'number' then
      return ('%.17g'):format(v)
    elseif kind == 'nil' or kind == 'boolean' then
      return tostring(v)
    elseif kind ~= 'table' or depth > 4 then
      return kind
    end
    local entries = {}
    for key, value in next, v do entries[#entries + 1] = one(key, depth + 1) .. '=' .. one(value, depth + 1) end
    table.sort(entries)
    return '{' .. table.concat(entries, ' ') .. '}'
  end
  local all = {...}
  for i = 1, select('#', ...) do all[i] = one(all[i], 1) end
  return table.concat(all, ', ')
end
local function try(...) return show(pcall(...)) end
