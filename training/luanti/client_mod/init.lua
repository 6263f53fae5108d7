-- The server hears of a move only later, so the client tells it the pose on each tick.
local channel

minetest.register_on_receiving_chat_message(function(message)
    -- The server drops what it is sent before the player has joined, so it says when to begin.
    if message == "omnijarvis" then channel = minetest.mod_channel_join("omnijarvis") end
    -- Chat would cover the picture.
    return true
end)

minetest.register_globalstep(function()
    local player, camera = minetest.localplayer, minetest.camera
    if player and camera and channel and channel:is_writeable() then
        local feet = player:get_pos()
        local yaw, pitch = math.deg(camera:get_look_horizontal()) - 90, -math.deg(camera:get_look_vertical())
        channel:send_all(minetest.write_json({feet.x, feet.y, feet.z, yaw, pitch}))
    end
end)
