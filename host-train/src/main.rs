//! The `cloudgap` command.

fn main() -> std::process::ExitCode {
    // Once glibc has freed a block this large, it keeps as much for reuse. Otherwise it gives each
    // batch of frames back to the kernel, and the next one waits for fresh pages.
    std::hint::black_box(&mut Vec::<u8>::new())
        .try_reserve(30 << 20)
        .ok();
    cloudgap::cli::main()
}
