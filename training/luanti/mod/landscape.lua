-- Every world is one biome with trees, grass and boulders, so that the first frame does not give away the task.
minetest.clear_registered_biomes()
minetest.clear_registered_decorations()
minetest.clear_registered_ores()
minetest.register_biome({
    name = "meadow", node_top = "default:dirt_with_grass", depth_top = 1, node_filler = "default:dirt", depth_filler = 6,
    heat_point = 50, humidity_point = 50,
})

local function scatter(share, decoration)
    decoration.place_on, decoration.sidelen, decoration.fill_ratio = "default:dirt_with_grass", 16, share
    minetest.register_decoration(decoration)
end

local boulder = {}
for place = 1, 4 * 3 * 4 do
    local is_top = (place - 1) % 12 >= 8
    boulder[place] = {name = "default:stone", prob = is_top and 150 or 255}
end
local centred = "place_center_x, place_center_z"
local tree = minetest.get_modpath("default") .. "/schematics/apple_tree.mts"
scatter(0.004, {deco_type = "schematic", schematic = {size = {x = 4, y = 3, z = 4}, data = boulder}, flags = centred})
scatter(0.012, {deco_type = "schematic", schematic = tree, flags = centred, rotation = "random"})
scatter(0.12, {deco_type = "simple", decoration = {"default:grass_4", "default:grass_5"}})
