"""Invented, model-labelled tables. Each row begins with the entity that it belongs to."""

import io

import polars as pl
import pytest

import onefold

TABLES = {
    "twins": """entity,first,last,born,sex,street
        1,Harriet,Osgood,2014-06-21,F,7 Fern Walk
        2,Philippa,Osgood,2014-06-21,F,7 Fern Walk
        1,Hariet,Osgood,21/06/2014,F,7 Fern Walk
        3,Tomas,Berglund,2013-01-08,M,90 Quay Road""",
    "twins with like names": """entity,patient,dob,sex,phone,insurer
        1,"TRAN, LINH",08/30/2019,F,617-555-0163,Northern
        2,"TRAN, MINH",08/30/2019,M,617-555-0163,Northern
        3,"COLE, WILLIAM",01/05/1944,M,617-555-0120,State
        3,"Cole, Bill",05/01/1944,M,617-555-0120,""",
    "father and son": """entity,name,born,street,zip
        1,Edwin Marsh,1948-02-11,31 Kiln Lane,30301
        2,Edwin Marsh,1979-10-25,31 Kiln Lane,30301
        2,"Marsh, Edwin Jr.",25 Oct 1979,31 Kiln Ln,30301
        3,Nora Quist,1966-07-04,2 Bell Street,10001""",
    "spouses": """entity,name,street,phone
        1,Mr D. Fenwick,5 Abbey Road,01632 960114
        2,Mrs D. Fenwick,5 Abbey Road,01632 960114
        1,Mr David Fenwick,5 Abbey Rd,+44 1632 960114""",
    "people and firms in one column": """entity,name,street,phone
        1,Mary Cole,8 Dock Road,01632 960200
        2,Cole Dental Limited,8 Dock Road,01632 960200
        3,Cole Property Limited,8 Dock Road,01632 960200
        2,COLE DENTAL LTD.,8 Dock Rd,01632 960200
        4,John Evans,3 Park Lane,01632 960311
        5,Susan Hill,70 Mill Street,01632 960457
        4,Mr John Evans,3 Park Ln,""",
    "swapped names": """entity,first name,last name,dob
        1,Kofi,Brandt,1971-12-09
        1,Brandt,Kofi,1971-12-09
        2,Irene,Sato,1990-03-15""",
    "placeholders": """entity,name,phone,email
        1,Unknown,999-999-9999,n/a
        2,Unknown,999-999-9999,n/a
        3,Alice Drummond,999-999-9999,noemail@example.org
        4,Peter Szabo,999-999-9999,noemail@example.org""",
    "other scripts": """entity,name,phone
        1,Иван Петров,+7 495 555 0101
        1,Ivan Petrov,4955550101
        2,张伟,
        3,张薇,""",
    "firms": """entity,supplier
        1,Larkspur Freight Ltd
        1,LARKSPUR FREIGHT LIMITED
        2,Larkspur Dental Clinic
        3,Intl. Paper Supplies Inc
        3,International Paper Supplies
        4,Harbour Store 12
        5,Harbour Store 14
        6,Halden Roe Insurance Services
        6,H.R.I.S.""",
    "branches": """entity,shop,address,town,tel
        1,Bean There Coffee,12 High Street,Ludlow,01632 960012
        1,Bean There,12 High St,Ludlow,
        2,Bean There Coffee,4 Market Square,Hereford,01632 960871
        3,Pike's Cycles,Unit 2 Station Yard,Leominster,01632 960129
        4,Venn Upholstery,Unit 3 Station Yard,Leominster,01632 960347
        3,Pikes Cycle Shop,"Unit 2, Station Yd",Leominster,01632 960129""",
    "a vendor that moved": """entity,vendor,street,city,tax id
        1,Walton Gomez Ltd,16 Colleen Valley,Leeds,98-0055866
        1,Walton & Gomez,408 Harbour Road,Hull,980055866
        2,Fenwick Dairy,9 Moor Lane,York,75-4291031
        3,Ellison Print,80 Richard Walk,Leeds,34-8873696""",
    "doses": """entity,product
        1,Warfarin 0.5 mg tablets
        2,Warfarin 5 mg tablets
        2,WARFARIN 5.0MG TABLETS
        3,Vitamin B tablets
        4,Vitamin C tablets""",
    "cars": """entity,VIN,make,model name,colour
        1,1HGCM82633A004352,Honda,Accord,Silver
        2,1HGCM82633A917718,Honda,Accord,Silver
        3,2T1BURHE0JC014889,Toyota,Corolla,White""",
    "namesakes with their own numbers": """entity,nhs_number,first_name,last_name,city
        1,9434765919,John,Smith,Leeds
        2,4010232137,John,Smith,Leeds
        3,6541003238,Mary,Jones,York""",
    "a family in Russian": """entity,ФИО,Дата рождения,Телефон
        1,Жуков Глеб Ильич,15.09.1955,+7 903 555-22-33
        2,Жукова Раиса Фоминична,02.03.1958,+7 903 555-22-33
        3,Жуков Фрол Глебович,21.12.1985,+7 903 555-22-33
        1,Жуков Глеб Ильич,1955-09-15,""",
    "brothers in Japanese": """entity,氏名,生年月日,電話番号
        1,佐藤一郎,1975年3月4日,06-5555-5432
        2,佐藤二郎,1978年9月14日,06-5555-5432
        1,佐藤 一郎,1975/03/04,０６－５５５５－５４３２""",
    "a department that looks like a name": """entity,employee,dept,email
        1,Ann Lee,Sales,ann.lee@example.org
        2,Carla Diaz,Sales,carla.diaz@example.org
        1,"Lee, Ann",IT,ann.lee@example.org""",
    "parts": """entity,part no,description,mfr,unit cost
        1,HB-M8x40-ZP,Hex bolt M8 x 40 zinc plated,Boltwell,$0.18
        1,HBM8X40ZP,"BOLT, HEX, M8X40, ZINC",Boltwell Co.,0.19
        2,HB-M8x45-ZP,Hex bolt M8 x 45 zinc plated,Boltwell,$0.20
        3,,Nitrile gloves large box of 100,Handsafe,$11.20
        4,,Nitrile gloves medium box of 100,Handsafe,$11.20
        5,A44,V-belt A44,Drivex,$10.10""",
    "books": """entity,title,author,year
        1,A History of Rivers: Volume I,Anton Reyes,1998
        2,A History of Rivers: Volume II,Anton Reyes,1999
        1,History of Rivers vol. 1,A. Reyes,1998
        3,Winter Light,Chiara Venn,2020
        4,Winter Light,Dmitri Albescu,1987
        5,The Lantern Keeper,Mira Holloway,2011
        5,"Lantern Keeper, The","Holloway, Mira",2011""",
    "e-mail addresses alone": """entity,email
        1,ann.lee@example.org
        1,Ann.Lee@Example.org
        2,bo.ek@example.org""",
}


@pytest.mark.parametrize("name", TABLES)
def test_built_in_weights_group_a_small_table(name):
    table = pl.read_csv(io.StringIO("\n".join(map(str.strip, TABLES[name].splitlines()))), infer_schema=False)
    found = onefold.dedupe(table.drop("entity")).records["entity_id"]
    assert found.cast(pl.String).to_list() == table["entity"].to_list()
