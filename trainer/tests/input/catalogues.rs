//! Titles and tags.

use pocketrec::data::Ids;
use pocketrec::input::{Source, read_catalogue, read_catalogue_bytes, read_id_list};

use crate::{assert_has, parsed, spell};

fn entries(file: &[u8], flags: &str) -> Result<Vec<String>, String> {
    let catalogue = read_catalogue_bytes("items", file, &parsed(flags))
        .map_err(|error| spell(error.message()))?;
    Ok(catalogue
        .iter()
        .map(|(id, entry)| format!("{id}/{}/{}", entry.title, entry.tags.join("+")))
        .collect())
}

#[test]
fn catalogues_of_every_shape_read_alike() {
    let files: [(&[u8], &str); 7] = [
        (b"movieId,title,genres\n1,\"Up, Up: 2\",B|A\n2,\xc3\x89t\xc3\xa9,(no genres listed)\n", ""),
        (b"1::Up, Up: 2::A|B\n2::\xc9t\xe9::\n", "--items-encoding latin1"),
        (b"1|Up, Up: 2|1995|A;B\n2|\xc9t\xe9|1996|\n", "--items-encoding latin1 --tag-columns 4"),
        ("id;name;A;B\n1;Up, Up: 2;1;1\n2;Été;0;0\n".as_bytes(), "--tag-columns A,B"),
        ("item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tUp, Up: 2\tA B\n2\tÉté\t\n".as_bytes(), ""),
        ("sku,product,tag\n1,\"Up, Up: 2\",B\n,x,y\n2,Été,[]\n1,Down,\"['A', 'B']\"\n".as_bytes(), ""),
        ("{\"asin\":1,\"title\":\"Up, Up: 2\",\"category\":[\"A\",\"B\"]}\n{\"asin\":2,\"title\":\"Été\"}".as_bytes(), ""),
    ];
    for (file, flags) in files {
        assert_eq!(
            entries(file, flags).unwrap(),
            ["1/Up, Up: 2/A+B", "2/Été/"],
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn bad_catalogues_say_why() {
    assert!(
        entries(b"1|A\n2|\xc9t\xe9\n", "").unwrap_err().starts_with("items:2: column 2 (title)")
    );
    assert_eq!(entries(b"sku\n1\n2\n", "").unwrap().len(), 2);
    assert!(entries(b"id,title\n1,Up, Up\n", "").unwrap_err().contains("needs double quotes"));
}

#[test]
fn no_way_of_writing_a_tag_hides_it() {
    let file = r#"id,title,tags
1,A,adult
2,B,Adult
3,C,"ADULT,gift|home; toys"
4,D,"[{'id': 1, 'name': 'adult'}, {'id': 2, 'name': ""it's, new""}]"
5,E,"[{""slug"": ""x"", ""name"": ""Adult""}]"
6,F,"{adult,""gift""}"
7,G,"['gift' 'adult']"
"#;
    let found = entries(file.as_bytes(), "").unwrap();
    let expected = [
        "1/A/adult",
        "2/B/adult",
        "3/C/adult+gift+home+toys",
        "4/D/adult+it's, new",
        "5/E/adult",
        "6/F/adult+gift",
        "7/G/adult+gift",
    ];
    assert_eq!(found, expected);
    let objects = br#"{"id": 1, "title": "A", "genres": [{"id": 4, "name": "sea"}, {"id": 5, "name": "war"}]}"#;
    assert_eq!(entries(objects, "").unwrap(), ["1/A/sea+war"]);
}

#[test]
fn of_hundreds_of_tags_the_commonest_or_the_chosen_ones_filter() {
    let rows: String = (0..300).map(|item| format!("{item},T,Tag{item}|z{}\n", item % 2)).collect();
    let filters = |flags| {
        let catalogue =
            read_catalogue_bytes("items", format!("id,title,tags\n{rows}"), &parsed(flags))?;
        Ok::<_, pocketrec::Error>(
            catalogue.filter_tags(catalogue.iter().map(|(id, _)| id)).join(" "),
        )
    };
    let usual = filters("").unwrap();
    assert!(usual.ends_with(" z0 z1") && usual.split(' ').count() == pocketrec_formats::MAX_TAGS);
    assert_eq!(filters("--filter-tags z1,TAG299").unwrap(), "Tag299 z1");
    assert_has(
        &filters("--filter-tags z2").unwrap_err().to_string(),
        &["\"z2\", which no item has"],
    );
}

#[test]
fn other_columns_are_kept() {
    let catalogue = read_catalogue_bytes(
        "items",
        "id,author,title,year\n1,Woolf,Orlando,NA\n2,,Emma,1815\n",
        &Default::default(),
    )
    .unwrap();
    assert_eq!(catalogue.text_columns(), ["author", "year"]);
    assert_eq!(
        ["1", "2"].map(|id| catalogue.get(id).unwrap().texts.join("/")),
        ["Woolf/", "/1815"]
    );
}

#[test]
fn the_items_settle_which_column_holds_the_ids() {
    let first_id = |file: &str, items: [&str; 2]| {
        let catalogue = read_catalogue(
            Source::bytes("items", file),
            &Default::default(),
            Some(&Ids::from_iter(items)),
        );
        catalogue
            .map(|found| found.iter().next().unwrap().0.to_owned())
            .map_err(|error| error.to_string())
    };
    for header in ["book_id,isbn,title", "id,legacy_code,title"] {
        let file = format!("{header}\n1,0071,A\n2,0072,B\n");
        assert_eq!(first_id(&file, ["1", "2"]).unwrap(), "1");
        assert_eq!(first_id(&file, ["0071", "0072"]).unwrap(), "0071");
    }
    let message = first_id("isbn,title\n71,A\n72,B\n", ["0071", "0072"]).unwrap_err();
    assert_has(&message, &[r#""71" in items is "0071" in the log or model"#, "leading zeros"]);
}

#[test]
fn a_stock_list_needs_only_ids() {
    let items = Ids::from_iter(["A1", "2", "green tea", "9"]);
    let files = [
        "A1\n2\ngreen tea\n",
        "sku\nA1\n2\ngreen tea\n2\n",
        "A1,2,green tea",
        "sku,quantity\nA1,4\n9,0\n2,1\ngreen tea,\n",
        "sku,availability\nA1,In stock\n9,Sold out\n2,https://schema.org/InStock\ngreen tea,10+\n",
        "sku,is_out_of_stock\nA1,0\n9,1\n2,no\ngreen tea,\n",
        "sku,qty,status\nA1,1,new\n9,5,discontinued\n2,3,\ngreen tea,2,old\n",
        "shelf;product;in stock\n9;A1;yes\n9;2;yes\n2;9;no\n2;green tea;yes\n",
    ];
    for file in files {
        let list = read_id_list(Source::bytes("stock", file), None, &items).unwrap();
        assert_eq!(list.ids, Ids::from_iter(["A1", "2", "green tea"]), "{file}");
    }
    let unknown = read_id_list(Source::bytes("stock", "sku,stock\nA1,épuisé\n"), None, &items);
    assert_has(&unknown.unwrap_err().to_string(), &["stock:2: column 2 (stock) is \"épuisé\""]);
}

#[test]
fn words_and_tags_have_one_spelling_and_ids_keep_theirs() {
    let file = "id,title,tags\nthe\u{301},The\u{301},THE\u{301}\nthé,Thé,thé\n";
    let found = entries(file.as_bytes(), "--filter-tags the\u{301}").unwrap();
    assert_eq!(found, ["the\u{301}/Thé/thé", "thé/Thé/thé"]);
}

fn books() -> String {
    let row = |book: usize| {
        let (isbn, series) =
            (if book == 3 { String::new() } else { format!("0{book}99X") }, book / 4);
        format!(
            "{isbn},{book},Book {book},Writer {},物語の第{book}巻,https://example.com/{book}.jpg,b-{book}-slug,2020-01-{:02},{},Saga {series},{},{},in stock\n",
            book % 3,
            book + 1,
            500 - 7 * book,
            book % 4 + 1,
            book + 1
        )
    };
    "isbn,book_id,title,author,blurb,cover,handle,added,sold,series,volume,place,availability\n"
        .to_owned()
        + &(0..12).map(row).collect::<String>()
}

#[test]
fn with_no_log_ids_addresses_and_noise_are_left_out_and_named() {
    let catalogue = read_catalogue_bytes("items", books(), &Default::default()).unwrap();
    assert_eq!(catalogue.text_columns(), ["author", "blurb", "series"]);
    assert_eq!(catalogue.get("5").unwrap().texts, ["Writer 2", "物語の第5巻", "Saga 1"]);
    assert_has(
        &catalogue.to_string(),
        &[
            r#"id = "book_id""#,
            r#"as addresses: "cover""#,
            r#"as ids: "isbn", "handle""#,
            r#"as dates: "added""#,
            "\"availability\"",
        ],
    );
    let notes: Vec<_> = catalogue.notes().iter().map(spell).collect();
    assert_has(
        &notes.concat(),
        &["--popularity-column \"sold\"", "--order-column \"volume\" with --group-column"],
    );
}

#[test]
fn popularity_is_a_count_or_a_rank_and_order_needs_its_series() {
    let read = |flags| read_catalogue_bytes("items", books(), &parsed(flags));
    let popularity = |flags| {
        ["0", "3", "11"].map(|id| read(flags).unwrap().get(id).unwrap().popularity.unwrap())
    };
    assert_eq!(popularity("--popularity-column sold"), [500.0, 479.0, 423.0]);
    assert_eq!(popularity("--popularity-column place"), [12.0, 3.0, 1.0]);
    let ordered =
        read("--order-column volume --group-column series --popularity-column sold").unwrap();
    let book = ordered.get("6").unwrap();
    assert_eq!((&*book.group, book.order, ordered.notes().len()), ("saga 1", Some(3.0), 0));
    assert_has(
        &spell(read("--order-column volume").unwrap_err().message()),
        &["needs --group-column"],
    );
    assert_has(
        &read("--popularity-column author").unwrap_err().to_string(),
        &["items:2: column 4 (popularity)"],
    );
}
