//! A program's ELF file: its code, its functions and its size.

use anyhow::{Context, Result};
use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind};
use std::collections::BTreeMap;

pub struct Image<'a> {
    elf: ElfFile32<'a, Endianness>,
    functions: BTreeMap<u64, &'a str>,
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let elf = ElfFile32::parse(bytes)?;
        let mut functions = BTreeMap::new();
        for symbol in elf.symbols() {
            if symbol.kind() == object::SymbolKind::Text {
                // The lowest bit of the address says that it is Thumb code.
                functions.insert(symbol.address() & !1, symbol.name()?);
            }
        }
        Ok(Self { elf, functions })
    }

    /// The code from `address` to the end of its section.
    pub fn code(&self, address: u64) -> Result<&'a [u8]> {
        let holds = |start, size| (start..start + size).contains(&address);
        let mut sections = self.elf.sections();
        let section = sections
            .find(|s| s.kind() == SectionKind::Text && holds(s.address(), s.size()))
            .with_context(|| format!("the program ran at {address:#x}, outside its code"))?;
        Ok(&section.data()?[(address - section.address()) as usize..])
    }

    pub fn is_arm(&self) -> bool {
        self.elf.architecture() == object::Architecture::Arm
    }

    pub fn address_of(&self, function: &str) -> Option<u64> {
        let mut functions = self.functions.iter();
        functions.find_map(|(&address, &name)| (name == function).then_some(address))
    }

    pub fn function_at(&self, address: u64) -> String {
        let nearest = self.functions.range(..=address).next_back();
        let name = nearest.map_or("?", |(_, name)| name);
        format!("{:#}", rustc_demangle::demangle(name))
    }

    /// Bytes of code, constants and initial values.
    pub fn flash(&self) -> usize {
        let segments = self.elf.segments();
        segments.map(|part| part.file_range().1 as usize).sum()
    }

    /// Bytes of statics.
    pub fn statics(&self) -> usize {
        self.elf
            .sections()
            .filter(|s| matches!(s.kind(), SectionKind::Data | SectionKind::UninitializedData))
            .map(|section| section.size() as usize)
            .sum()
    }
}
