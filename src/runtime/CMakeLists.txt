# This is apart, since the importer asks it which targets there are.
meshwright_library(embedder SOURCES calls/embedder.cpp DEPENDS meshwright_support Threads::Threads)

meshwright_library(runtime
  SOURCES
    allocator.cpp
    buffer.cpp
    calls/bound_call.cpp
    calls/ffi_call.cpp
    calls/ffi_services.cpp
    calls/ffi_values.cpp
    calls/task_threads.cpp
    core_shares.cpp
    device.cpp
    device_orders.cpp
    device_run.cpp
    event.cpp
    execute.cpp
    fork.cpp
    host.cpp
    library_kernel.cpp
    loaded_meshes.cpp
    loaded_team.cpp
    local_devices.cpp
    machine_limits.cpp
    mpi/library.cpp
    mpi/network.cpp
    mpi/process_shares.cpp
    mpi/wire.cpp
    mpi/world.cpp
    page_heap.cpp
    recording.cpp
    schedule.cpp
    shape_free_step.cpp
    sharded_runner.cpp
    spill/block_cache.cpp
    spill/file.cpp
    spill/filed_array.cpp
    spill/frame_pool.cpp
    spill/memory_budget.cpp
    spill/transfers.cpp
    strided_copy.cpp
    thread_pool.cpp
    ticker.cpp
    transport/box.cpp
    transport/direct_collective.cpp
    transport/mailbox_collective.cpp
    transport/mpi_transport.cpp
    transport/needs.cpp
    transport/parcels.cpp
    transport/shared_collective.cpp
    transport/shared_memory.cpp
    transport/shared_transfers.cpp
    transport/team.cpp
    transport/waits.cpp
    work_queue.cpp
  DEPENDS meshwright_embedder meshwright_layout meshwright_kernels meshwright_support
          Threads::Threads ${CMAKE_DL_LIBS})
