-- For wrk: asks for random keys. The arguments are a path, with %d for the key, and the number of keys.
local requests = {}

function init(args)
    for key = 1, tonumber(args[2]) do
        requests[key] = wrk.format("GET", string.format(args[1], key - 1))
    end
    math.randomseed(os.time())
end

function request()
    return requests[math.random(#requests)]
end
