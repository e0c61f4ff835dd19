//! Decodes the postcard that lies between a model's head and its body.
//!
//! Serde writes it. Its decoder would test for an error after every field, in twice the flash.

use crate::{
    Activation, Bits, Descriptor, Distance, Encoder, Features, Input, Output, RatingScale, Scorer,
    Sum, Towers,
};

/// A reader of the fields, one after another. It reads zeros past the end, and a bad field as 0.
pub struct Prefix<'a> {
    bytes: &'a [u8],
    /// How many bytes the fields took.
    pub taken: usize,
    has_bad_field: bool,
}

impl<'a> Prefix<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, taken: 0, has_bad_field: false }
    }

    /// Whether every field so far was there, and within its range.
    pub fn is_sound(&self) -> bool {
        !self.has_bad_field && self.taken <= self.bytes.len()
    }

    #[inline(never)]
    pub fn byte(&mut self) -> u8 {
        self.taken += 1;
        self.bytes.get(self.taken - 1).copied().unwrap_or(0)
    }

    /// A varint that is no more than `most`.
    #[inline(never)]
    pub fn up_to(&mut self, most: u32) -> u32 {
        let mut number = 0;
        for shift in (0..u32::BITS).step_by(7) {
            let byte = u32::from(self.byte());
            number |= (byte & 0x7F) << shift;
            if byte < 0x80 && byte <= u32::MAX >> shift && number <= most {
                return number;
            } else if byte < 0x80 {
                break;
            }
        }
        self.has_bad_field = true;
        0
    }

    #[inline(never)]
    pub fn word(&mut self) -> u32 {
        self.up_to(u32::MAX)
    }

    #[inline(never)]
    fn halfword(&mut self) -> u16 {
        self.up_to(u16::MAX.into()) as u16
    }

    /// A `bool`, whether an `Option` is there, or the second of two variants.
    #[inline(never)]
    pub fn flag(&mut self) -> bool {
        self.up_to(1) == 1
    }

    #[inline(never)]
    fn float(&mut self) -> f32 {
        f32::from_bits((0..4).fold(0, |bits, _| bits >> 8 | u32::from(self.byte()) << 24))
    }

    /// A float that must be finite.
    #[inline(never)]
    fn finite(&mut self) -> f32 {
        let number = self.float();
        self.has_bad_field |= !number.is_finite();
        number
    }

    #[inline(never)]
    fn activation(&mut self) -> Activation {
        match self.up_to(3) {
            0 => Activation::Identity,
            1 => Activation::Relu,
            2 => Activation::Sigmoid,
            _ => Activation::Tanh,
        }
    }

    /// The rest of a descriptor that starts with these `features`.
    #[inline(always)]
    pub fn descriptor(&mut self, features: Features, supported: Features) -> Descriptor {
        Descriptor {
            features,
            scratch_bytes: self.word(),
            items: self.up_to(crate::MAX_ITEMS),
            users: self.up_to(crate::MAX_ITEMS),
            tags: self.byte(),
            bits: if self.flag() { Bits::Four } else { Bits::Eight },
            groups: self.byte(),
            widest_groups: self.byte(),
            row_unit: self.finite(),
            bias_shift: self.byte(),
            user_shift: self.byte(),
            ratings: (self.flag()).then(|| RatingScale {
                min: self.finite(),
                max: self.finite(),
                like_from: self.float(),
            }),
            zero_is_unrated: self.flag(),
            input: match self.flag() {
                false => Input::Likes,
                true => Input::Ratings { gain: self.float(), offset: self.float() },
            },
            encoder: self.encoder(supported),
            scorer: self.scorer(supported),
            output: Output {
                activation: self.activation(),
                gain: self.finite(),
                offset: self.finite(),
                is_rating: self.flag(),
            },
        }
    }

    /// A kind that is not `supported` is a bad field, so that a build leaves its code out.
    #[inline(always)]
    fn encoder(&mut self, supported: Features) -> Encoder {
        match self.up_to(2) {
            1 if supported.contains(Features::RIDGE) => {
                Encoder::Ridge { target_unit: self.finite() }
            }
            2 if supported.contains(Features::SEQUENCE) => {
                Encoder::Sequence { sums: self.byte(), gated: self.flag() }
            }
            kind => {
                self.has_bad_field |= kind != 0;
                Encoder::Sum(Sum {
                    tied: self.flag(),
                    groups: self.byte(),
                    unit: self.finite(),
                    unit_length: self.flag(),
                    activation: self.activation(),
                    layers: self.byte(),
                })
            }
        }
    }

    #[inline(always)]
    fn scorer(&mut self, supported: Features) -> Scorer {
        let has_towers = supported.contains(Features::TOWERS);
        if self.up_to(has_towers.into()) == 0 || !has_towers {
            return Scorer::Dot { norm_step: self.halfword(), link_unit: self.finite() };
        }
        Scorer::Towers(Towers {
            metric_width: self.halfword(),
            matcher_width: self.halfword(),
            distance: if self.flag() { Distance::Vector } else { Distance::Scalar },
            metric_layers: self.byte(),
            matcher_layers: self.byte(),
            head_layers: self.byte(),
        })
    }
}
