//! Cortex-M55 and M85. `vmladava` adds eight 16-bit products to a scalar, and loads widen bytes
//! for free, from any address. The coprocessor must be on, as it must be for any float.

#[macro_use]
mod macros;

mod blocks;
mod products;
mod sums;
mod vectors;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::Neuron;

use super::{
    BlockRecords, BlockSums, Found, Group, Kernel, Pick, Probe, Run, Sums, Tails, Terms, WholeTable,
};

/// The kernel for Armv8.1-M with MVE.
#[derive(Clone, Copy, Debug)]
pub struct Native;

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "helium"
    }

    #[inline(always)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        vectors::bits_needed(values)
    }

    #[inline(always)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        vectors::narrow(values, shift, query)
    }

    #[inline(always)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        vectors::scale_neurons(neurons, shift, sums)
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], sum: i32) -> i32 {
        products::dot(bits, row, query, sum)
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        products::dots(bits, rows, query, start, sums)
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        sums::add_row(bits, row, factor, sums)
    }

    #[inline(always)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        blocks::sift(records, sums, terms, threshold)
    }

    const HAS_VECTORS: bool = true;

    #[inline(always)]
    fn finish(self, bits: Bits, tails: &Tails<'_>, chosen: u32, sums: &mut BlockSums) -> u32 {
        products::finish(bits, tails, chosen, sums)
    }

    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        sums::add_rows(table, picks, sums)
    }

    #[inline(always)]
    fn seek(
        self,
        run: Run<'_>,
        query: (&Probe, &Group),
        threshold: i32,
        sums: &mut BlockSums,
    ) -> Found {
        blocks::seek(run, query, threshold, sums)
    }
}
