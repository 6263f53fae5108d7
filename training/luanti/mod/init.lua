-- This writes the player's state on each tick, as a line of JSON. Names and axes are the game's own.
dofile(minetest.get_modpath("omnijarvis") .. "/landscape.lua")

local EYE_HEIGHT, REACH, SIGHT = 1.47, 4, 20
local world = minetest.get_worldpath()
local states = assert(io.open(world .. "/states", "w"))
local counters = {}

local function count(kind, name, amount)
    counters[kind .. " " .. name] = (counters[kind .. " " .. name] or 0) + amount
end

minetest.register_on_dignode(function(_, node, digger)
    if digger then count("mine_block", node.name, 1) end
end)
minetest.register_on_placenode(function(_, node) count("use_item", node.name, 1) end)
minetest.register_on_dieplayer(function() count("custom", "deaths", 1) end)

local hand_over = minetest.handle_node_drops
function minetest.handle_node_drops(place, drops, digger)
    for _, drop in ipairs(drops) do count("pickup", ItemStack(drop):get_name(), ItemStack(drop):get_count()) end
    return hand_over(place, drops, digger)
end

-- Return the open grass that is nearest to the origin.
local function starting_place()
    local ground = minetest.find_nodes_in_area_under_air(vector.new(-8, -15, -8), vector.new(8, 30, 8), "default:dirt_with_grass")
    table.sort(ground, function(a, b) return a.x ^ 2 + a.z ^ 2 < b.x ^ 2 + b.z ^ 2 end)
    for _, place in ipairs(ground) do
        if minetest.get_node(place:offset(0, 2, 0)).name == "air" then return place:offset(0, 0.5, 0) end
    end
end

minetest.register_on_joinplayer(function(player)
    player:hud_set_hotbar_itemcount(9)
    player:hud_set_hotbar_image("")
    player:hud_set_flags({healthbar = false, breathbar = false})
    for _, stack in ipairs(minetest.settings:get("omnijarvis_inventory"):split(",")) do
        player:get_inventory():add_item("main", stack)
    end
    minetest.emerge_area(vector.new(-8, -15, -8), vector.new(8, 30, 8), function(_, _, remaining)
        if remaining == 0 then
            player:set_pos(starting_place())
            minetest.chat_send_player(player:get_player_name(), "omnijarvis")
        end
    end)
end)

-- Return the first block in a direction, with the point at which it is hit.
local function block_at(eye, direction, distance)
    local hit = minetest.raycast(eye, eye + direction:normalize() * distance, false, false):next()
    return hit and {name = minetest.get_node(hit.under).name, place = hit.under, point = hit.intersection_point}
end

-- Return the blocks under a grid of points on the screen.
local function survey(eye, rotation)
    local blocks = {}
    for right = -1.1, 1.11, 0.1 do
        for up = -0.6, 0.61, 0.15 do
            blocks[#blocks + 1] = block_at(eye, vector.new(right, up, 1):rotate(rotation), SIGHT)
        end
    end
    return blocks
end

minetest.mod_channel_join("omnijarvis")
minetest.register_on_modchannel_message(function(_, sender, message)
    local pose, inventory = minetest.parse_json(message), {}
    for _, stack in ipairs(minetest.get_player_by_name(sender):get_inventory():get_list("main")) do
        if not stack:is_empty() then
            inventory[stack:get_name()] = (inventory[stack:get_name()] or 0) + stack:get_count()
        end
    end
    local eye = vector.new(pose[1], pose[2] + EYE_HEIGHT, pose[3])
    local rotation = vector.new(-math.rad(pose[5]), math.rad(pose[4]), 0)
    local state = {pose = pose, inventory = inventory, counters = counters}
    state.aimed_at = block_at(eye, vector.new(0, 0, 1):rotate(rotation), REACH)
    -- A survey is slow, so the scripted player asks for each one, with an empty file.
    state.in_sight = os.remove(world .. "/survey") and survey(eye, rotation) or nil
    states:write(minetest.write_json(state), "\n")
    states:flush()
end)
