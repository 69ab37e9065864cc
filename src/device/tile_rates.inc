// RATE(name, value) for each of TileRates. utils/fit writes the values.
RATE(wgmma, 0.84)                 // For each of an instruction's nominal cycles
RATE(wgmma_local, 1.03)           // The same for its reads of local memory
RATE(wgmma_energy, 0.0489)        // What those reads cost anyway, as the clock drops
RATE(wgmma_least, 23.8)           // Of one instruction
RATE(wgmma_gap, 134)              // Between one team's steps of wgmma
RATE(two_stages, 0.0765)          // What a ring loses by having only two stages
RATE(mma, 1.9)                    // Of one m16n8 instruction
RATE(mma_local, 3.54)             // Of one fragment
RATE(fma, 0.987)                  // Of one instruction of the fma loop
RATE(ring_fma, 0.866)             // The same in a ring
RATE(fma_local, 1.5)              // Of one read of a vector
RATE(fma_read, 2.35)              // Instructions that such a read displaces, as it fills four registers
RATE(tall_team, 0.0481)           // What more than eight slots cost a work-item in registers
RATE(lone_warp, 0.603)            // What a scheduler loses if it has only one warp to choose from
RATE(barrier_warp, 55.4)          // Of issue, for each warp that meets a barrier in lockstep
RATE(ring_warp, 30.5)             // The same for each warp that takes a step from a ring
RATE(core_bytes, 61.1)            // What a core can take from the shared cache in a cycle
RATE(shared_bytes, 25.6)          // The same when all do
RATE(weight_byte, 0.124)          // What a byte of weights, which all cores read at once, counts as
RATE(shared_input, 0.604)         // The same for an input that the other filter tiles read too
RATE(energy, 0.00355)             // For each byte loaded, as the clock drops
RATE(half_sector, 0.0148)         // For each row of under 32 bytes, whose neighbour is fetched again later
RATE(far_row, 0.948)              // For each part of a cache line, when the input is too large for the cache
RATE(line, 2.61)                  // For each row of vectors that work-items load
RATE(box_row, 1.99)               // The same for the copy engine
RATE(narrow_copy, 8.07)           // For a warp's access of less than a vector
RATE(short_row, 0.387)            // What global memory loses when rows have 32 bytes
RATE(copy, 9.97)                  // Instructions for one piece
RATE(held_copy, 24.1)             // More if it waits in registers
RATE(weight_copy, 50.1)           // Instructions for a vector of weights in lockstep
RATE(origin, 17)                  // Instructions for one position
RATE(loader_instruction, 0.274)   // Of one of these, in a warp that has nothing else to issue
RATE(held_latency, 855)           // Of a load into registers
RATE(store, 107)                  // Of one work-item's store, with its conversions
RATE(store_line, 2.59)            // For each line that a warp's store touches
RATE(scattered_store, 7.5)        // The lines of a channels-first store
RATE(stage, 29.3)                 // Of one work-item's staging one result
RATE(stage_local, 3.35)           // Of local memory, for a warp's doing so
RATE(staged_store, 50.9)          // Of one work-item's copying a run out
RATE(staged_sector, 1.18)         // For each sector that it writes
RATE(staged_stretch, 0.455)       // More for each stretch of neighbouring outputs
RATE(planar_stretch, 4.05)        // The same if the stretches lie far apart
RATE(patch_vector, 54.7)          // Instructions for one vector of a patch
RATE(patch_line, 2.88)            // For each line that a warp's load of a patch touches
RATE(patch_bank, 1.12)            // Of local memory, for eight vectors that share banks
RATE(job, 763)                    // Of starting a job
RATE(march_job, 1270)             // The same in a march
RATE(lockstep_job, 532)           // Of starting a work-group
RATE(exposed, 2.31)               // What a job's ends add although other work could hide them
RATE(ring_exposed, 1.06)          // The same in a ring of wgmma
RATE(team_exposed, 0.786)         // The same where only other teams could
RATE(first_transfer, 0.434)       // What of the first step's transfer nothing hides
RATE(last_ends, 0.926)            // The same for the last job's ends
RATE(map, 726)                    // Of opening a tensor map
RATE(split, 4600)                 // Of handing over partial sums
RATE(split_bytes, 63.4)           // What the last crew reads of them in a cycle
RATE(partial_bytes, 32.2)         // What a core writes and reads of them in a cycle
RATE(int8_sum, 3.045)             // Of one work-item's requantising one sum
RATE(int8_residual, 1300)         // Of waiting for a job's residual
RATE(int8_spill, 71.09)           // For each register that the epilogue lacks
RATE(int8_border, 40)             // Of finding what one slot's sums start as
RATE(int8_job, 506)               // Of starting a job that does not march, besides `job`
RATE(int8_stage, 11.26)           // In place of `stage`
