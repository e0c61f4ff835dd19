//! Items' embeddings.

use npyz::WriterBuilder;
use pocketrec::data::Catalogue;
use pocketrec::input::{Source, read_catalogue_bytes};

use crate::assert_has;

fn with_vectors(file: impl Into<Vec<u8>>) -> Result<Catalogue, String> {
    let mut catalogue =
        read_catalogue_bytes("items", "id,title\n1,A\n2,B\n3,C\n", &Default::default()).unwrap();
    catalogue.read_vectors(Source::bytes("vectors", file)).map_err(|error| error.to_string())?;
    Ok(catalogue)
}

fn npy<T: npyz::AutoSerialize>(shape: &[u64], order: npyz::Order, numbers: Vec<T>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = npyz::WriteOptions::new()
        .default_dtype()
        .shape(shape)
        .order(order)
        .writer(&mut file)
        .begin_nd()
        .unwrap();
    writer.extend(numbers).unwrap();
    writer.finish().unwrap();
    file
}

#[test]
fn every_form_gives_the_same_vectors() {
    let files = [
        "1,0.5,-1\n2,2,0.25\n3,0,4\n".into(),
        "id,0,1\n3,0,4\n1,0.5,-1\n2,2,0.25\n".into(),
        ",x,y,title,item_id\n0,0.5,-1,A,1\n1,2,0.25,B,2\n2,0,4,C,3\n".into(),
        "id,embedding\n1,\"[0.5, -1]\"\n2,[2. 0.25]\n3,\"[0,4e0]\"\n".into(),
        "{\"id\":2,\"v\":[2,0.25]}\n{\"id\":1,\"v\":[0.5,-1]}\n{\"id\":3,\"v\":[0,4]}".into(),
        "0.5 -1 \n2.0 0.25\n0.0 4\n".into(),
        npy(&[3, 2], npyz::Order::C, vec![0.5f32, -1.0, 2.0, 0.25, 0.0, 4.0]),
        npy(&[3, 2], npyz::Order::Fortran, vec![0.5f64, 2.0, 0.0, -1.0, 0.25, 4.0]),
    ];
    for file in files {
        let catalogue = with_vectors(&*file).unwrap();
        assert_eq!(
            catalogue.vectors().unwrap(),
            ndarray::array![[0.5, -1.0], [2.0, 0.25], [0.0, 4.0]],
            "{}",
            file.escape_ascii()
        );
        assert!(
            catalogue.notes().is_empty()
                && catalogue.to_string().ends_with("3 vectors of length 2 from vectors")
        );
    }
}

#[test]
fn missing_and_extra_rows_are_counted() {
    let catalogue = with_vectors("id,x,y\n2,1,1\n3,,\n8,1,1\n9,1,1\n").unwrap();
    assert_eq!(catalogue.vectors().unwrap(), ndarray::array![[0.0, 0.0], [1.0, 1.0], [0.0, 0.0]]);
    let notes: String = catalogue.notes().iter().map(ToString::to_string).collect();
    assert_has(&notes, &["no vector for 2 of the catalogue's 3 items", "left out 2 rows"]);
}

#[test]
fn bad_vectors_say_where_and_why() {
    let cases: [(Vec<u8>, &str); 8] = [
        ("id,x,y\n1,1,1\n2,NaN,1\n".into(), "vectors:3: the vector of \"2\" has NaN"),
        ("id,x,y\n1,1,1\n2,1\n".into(), "has 1 number; expected 2"),
        ("id,v\n1,[1 1]\n2,[1 1 1]\n".into(), "has 3 numbers; expected 2"),
        ("id,x,y\n1,1,1\n1,2,2\n".into(), "is given twice"),
        ("id,x,y\na,1,1\n".into(), "no item of the catalogue has a vector"),
        (
            npy(&[2, 1], npyz::Order::C, vec![1f32, 2.0]),
            "2 rows and no ids; expected one for each of the catalogue's 3 items",
        ),
        (
            npy(&[3, 1], npyz::Order::C, vec![1.0, f32::NAN, 2.0]),
            "row 2: the vector of \"2\" has NaN",
        ),
        (npy(&[3], npyz::Order::C, vec![1f32; 3]), "its shape is [3]"),
    ];
    for (file, expected) in cases {
        assert_has(&with_vectors(file).unwrap_err(), &[expected]);
    }
}
