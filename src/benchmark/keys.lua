-- For wrk: asks for keys in turn. The arguments are a path with %d for the key, the first key, and the number of keys.
local template, first, keys, turn

function init(args)
    template, first, keys, turn = wrk.format("GET", args[1]), tonumber(args[2]), tonumber(args[3]), 0
end

function request()
    turn = turn + 1
    return string.format(template, first + turn % keys)
end
