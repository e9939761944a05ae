set(cold plugin_vetting.cpp
  composer.cpp composition.cpp description.cpp feed.cpp host_services.cpp lane_queries.cpp
  live.cpp longer_table.cpp masks.cpp plan.cpp provenance.cpp signal_info.cpp signature.cpp snapshot.cpp
  snapshot_format.cpp swap.cpp wiring.cpp)
list(APPEND cold precomputed.cpp requests.cpp old_state.cpp transfer.cpp policy_wiring.cpp)
list(APPEND cold outline.cpp persistence.cpp state_file.cpp)
list(APPEND cold guard/activity.cpp guard/call_server.cpp guard/fallbacks.cpp guard/forked_child.cpp
  guard/revert.cpp guard/swap_trial.cpp guard/trial.cpp)
set(guarded_step guard/isolation.cpp guard/shared_calls.cpp guard/turns.cpp guard/write_watch.cpp)
envrack_together(${guarded_step})
add_library(envrack_runtime STATIC ${cold} ${guarded_step}
  episode_statistics.cpp flat.cpp lane_store.cpp machine.cpp
  pipeline.cpp policy_play.cpp rack.cpp random_policy.cpp shared_table.cpp thread_pool.cpp values.cpp worker.cpp)
envrack_cold(${cold})
target_link_libraries(envrack_runtime PUBLIC envrack_loader envrack_manifest Threads::Threads)
if(NOT MSVC)
  target_compile_options(envrack_runtime PRIVATE -ffp-contract=off)
endif()
