//! Builds and runs the example programs and the C tests.

use crate::{cli, repository, setup};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// What a C program is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// This machine.
    Host,
    /// The emulated Cortex-M4, passing floats in its FPU's registers.
    HardFloat,
    /// The same without the FPU.
    SoftFloat,
}

impl Platform {
    /// The Rust target, unless it is this machine's.
    pub fn target(self) -> Option<&'static str> {
        match self {
            Self::Host => None,
            Self::HardFloat => Some("thumbv7em-none-eabihf"),
            Self::SoftFloat => Some("thumbv7em-none-eabi"),
        }
    }

    /// Builds the CMake project in the checkout's folder `source`, with these Cargo features.
    /// Returns the folder that holds its programs.
    pub fn cmake(self, source: &str, features: &str) -> Result<PathBuf> {
        ["cmake", "make", "cc"].into_iter().try_for_each(setup)?;
        let root = repository();
        let build = root.join("target/c").join(source).join(format!("{self:?}-{features}"));
        // Cargo gives every set of features the same path, so one build runs at a time.
        std::fs::create_dir_all(&build)?;
        let lock = std::fs::File::create(root.join("target/c/lock"))?;
        lock.lock()?;

        let define = |name: &str, path: &Path| format!("-DPOCKETREC_{name}={}", path.display());
        let mut cmake = Command::new("cmake");
        cmake.arg("--no-warn-unused-cli").arg("-S").arg(root.join(source)).arg("-B").arg(&build);
        cmake.arg(define("CARGO_DIR", &root.join("target/firmware")));
        cmake.arg(format!("-DPOCKETREC_FEATURES={features}"));
        cmake.arg(define("PROGRAM", cli().get_program().as_ref()));
        if self != Self::Host {
            setup("arm-none-eabi-gcc")?;
            cmake.arg("--toolchain").arg(root.join("runtime/c/examples/cortex-m4/toolchain.cmake"));
            cmake.arg(define("CROSS", &root.join("tests/cross")));
            cmake.args((self == Self::SoftFloat).then_some("-DFLOAT_ABI=soft"));
        }
        printed(&mut cmake)?;
        printed(Command::new("cmake").arg("--build").arg(&build))?;
        Ok(build)
    }

    /// The command that runs a program. On the board it sees the working folder's files.
    pub fn command(self, program: &Path) -> Result<Command> {
        if self == Self::Host {
            return Ok(Command::new(program));
        }
        setup("qemu-system-arm")?;
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args("-M mps2-an386 -display none -monitor none -serial none -nic none".split(' '));
        // Time passes with instructions, so a timer's interrupts fall in the same places every run.
        qemu.args(["-icount", "shift=8,align=off,sleep=off"]);
        qemu.args(["-semihosting", "-kernel"]).arg(program);
        Ok(qemu)
    }
}

/// The standard output of a command that must succeed.
pub fn printed(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = command.output()?;
    let [stdout, stderr] =
        [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(status.success(), "{command:?} failed with {status}:\n{stdout}{stderr}");
    Ok(stdout)
}
