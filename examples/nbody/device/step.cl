// One work item a body. A group stages TILE bodies at a time in local memory.
kernel void advance(int n, global const float4 *position, global float4 *velocity, global float4 *moved) {
    local float4 tile[TILE];
    int i = get_global_id(0), lane = get_local_id(0);
    float4 self = position[min(i, n - 1)]; // items past the end still have to reach the barriers
    float3 acceleration = 0;
    for (int first = 0; first < n; first += TILE) {
        tile[lane] = first + lane < n ? position[first + lane] : (float4)(0); // no mass, no pull
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE; j++) {
            float3 apart = tile[j].xyz - self.xyz;
            float inverse = rsqrt(dot(apart, apart) + SOFTENING);
            acceleration += apart * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) {
        velocity[i].xyz += acceleration * TIME_STEP;
        moved[i] = (float4)(self.xyz + velocity[i].xyz * TIME_STEP, self.w);
    }
}
