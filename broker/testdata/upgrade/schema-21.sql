-- {"Taken":"2027-01-01T03:01:56.657065Z","Repeated":["cbcf487e-28780360207723622","cbcf487e-28780360207723625"],"Packed":["cbcf487e-28780360207723644","cbcf487e-28780360207723645","cbcf487e-28780360207723646","cbcf487e-28780360207723647","cbcf487e-28780360207723648","cbcf487e-28780360207723649","cbcf487e-28780360207723650","cbcf487e-28780360207723651","cbcf487e-28780360207723652","cbcf487e-28780360207723653"],"Receipt":"AaEWGizzJYmgAP8ABmP5XKsGrABmP5XKsGxjAw6PhgThwfc","Token":"mr_ysuloexk3hxxdghm_fcqgatgefyymbh27mn4k5zrler","Run":"cbcf487e-28780360207723682","Unique":"cbcf487e-28780360207723694","Schedule":"leap"}
CREATE TABLE `mq_access_version` (
  `id` tinyint NOT NULL,
  `version` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_access_version VALUES
('1','2');
CREATE TABLE `mq_activity` (
  `slot` bigint NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `node_id` bigint NOT NULL,
  `published` bigint NOT NULL,
  `delivered` bigint NOT NULL,
  `acked` bigint NOT NULL,
  `retried` bigint NOT NULL,
  `dead` bigint NOT NULL,
  PRIMARY KEY (`slot`,`queue_id`,`node_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_activity VALUES
('359754501','1758965909825137168','3386491215677249209','22','0','0','0','0'),
('359754501','9212986243076741616','3386491215677249209','3','0','0','0','0'),
('359754501','9357101431152593024','3386491215677249209','1','0','0','0','0'),
('359754502','717508495995682784','3386491215677249209','1','0','0','0','0'),
('359754502','717508495995683008','3386491215677249209','1','0','0','0','0'),
('359754502','717508495995683472','3386491215677249209','1','1','1','0','0'),
('359754502','9857000989790680064','3386491215677249209','10','0','0','0','0'),
('359754502','11607493869954238880','3386491215677249209','8','2','0','0','1'),
('359754502','11607493869954246784','3386491215677249209','1','0','0','0','0'),
('359754502','14672756366333309584','3386491215677249209','3','1','2','0','0'),
('359754502','14672756366333310864','3386491215677249209','1','1','0','0','0');
CREATE TABLE `mq_allowance` (
  `tenant` varbinary(255) NOT NULL,
  `balance` double NOT NULL,
  `counted_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_application` (
  `tenant` varbinary(255) NOT NULL,
  `id` varbinary(255) NOT NULL,
  `tenant_created_at` bigint NOT NULL,
  `permissions` mediumblob NOT NULL,
  `tokens` mediumblob NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_application VALUES
('acme','reader','1798772513321152','{"read":["plain"]}','[{"id":"ysuloexk3hxxdghm","sha256":"POIZk0Y1eXQe9/WIuyNt8jT43Lgld3csGYe9DQEScQo=","created_at":1798772513598762}]','9191326433510581341','1798772513522609');
CREATE TABLE `mq_audit` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `done_at` bigint NOT NULL,
  `actor` varbinary(255) NOT NULL,
  `remote` varbinary(255) NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `action` varbinary(64) NOT NULL,
  `target` varbinary(255) NOT NULL,
  `detail` varbinary(4096) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_age` (`done_at`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_audit VALUES
('1','1798772513522609','trusted:setup','','acme','application.create','reader','configure [], write [], read ["plain"]'),
('2','1798772513598762','trusted:setup','','acme','token.issue','reader','token ysuloexk3hxxdghm');
CREATE TABLE `mq_backlog` (
  `queue_id` bigint unsigned NOT NULL,
  `ready` bigint NOT NULL,
  `deferred` bigint NOT NULL,
  `in_flight` bigint NOT NULL,
  `dead` bigint NOT NULL,
  `blocked` bigint NOT NULL,
  `staged` bigint NOT NULL,
  `prepared` bigint NOT NULL,
  `estimated` tinyint(1) NOT NULL,
  `oldest_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_backlog VALUES
('717508495995682784','0','1','0','0','0','0','0','0','0'),
('717508495995683008','1','0','0','0','0','0','0','0','1798772514334878'),
('1758965909825137168','21','1','0','0','0','0','0','0','1798772515573448'),
('9212986243076741616','1','0','0','0','1','0','0','0','1798772516276382'),
('9357101431152593024','1','0','0','0','0','0','0','0','1798772516156928'),
('9857000989790680064','9','0','0','0','0','0','0','0','1798772513642694'),
('11607493869954238880','4','1','1','1','0','0','1','0','1798772513161853'),
('11607493869954246784','1','0','0','0','0','0','0','0','1798772513499789'),
('14672756366333309584','0','1','0','0','0','0','0','0','0'),
('14672756366333310864','0','1','0','0','0','0','0','0','0');
CREATE TABLE `mq_binding` (
  `digest` binary(32) NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `exchange` varbinary(255) NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `to_exchange` varbinary(255) NOT NULL,
  `binding_key` varbinary(255) NOT NULL,
  `headers` mediumblob NOT NULL,
  `match_any` tinyint(1) NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_source` (`tenant`,`exchange`),
  KEY `by_queue` (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_binding VALUES
(x'3d61fe1127ae8be9517e049a64567d681fa3140ac8a1f5efe1c158061de2fd1e','default','amq.topic','9357101431152593024','','due','','0'),
(x'4019bdb5c9a395d78c0c32892003e90c48b718de0f862a169a9d21b6e0266a21','default','amq.topic','11607493869954238880','','old.#','','0'),
(x'45c176fded5d5e0e96d978bcfef3898f3d1b410014a531ba7760c8ca4468ffd2','default','amq.topic','717508495995683472','','summand','','0'),
(x'8d15b55f044c3a81e59eea4271b121e95c5cac95ab666633a8252116af50df7b','default','amq.topic','1758965909825137168','','edit','','0'),
(x'ad1950098c6cddbe23e88de46ab79a9f7a6617447b251303ed8f5a28ee7580e6','default','amq.topic','717508495995683008','','summand','','0'),
(x'c0e73509e554702e321a0d83246d474df49b885222fc6942cce6d5d7e29d7035','default','amq.topic','8786551653360088656','','t','','0');
CREATE TABLE `mq_body` (
  `queue_id` bigint unsigned NOT NULL,
  `row_id` bigint NOT NULL,
  `part` int unsigned NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`row_id`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_body VALUES
('9857000989790680064','28780360207723664','0',x'0001b80000200001d80000000001d80000000001d8000001000000011a2cc12c0000000000000000ffc6bc740001b80000200001d80000000001d80000000001d900000100000001e847422f0000000000000000cf9c44a20001b80000200001d80000000001d80000000001da00000100000001b6547e0b0000000000000000e1236fe10001b80000200001d80000000001d80000000001db00000100000001443ffd080000000000000000d17997370001b80000200001d80000000001d80000000001dc00000100000001576f0efc00000000000000008b7aa9320001b80000200001d80000000001d80000000001dd00000100000001a5048dff0000000000000000bb2051e40001b80000200001d80000000001d80000000001de0000010000000171cee9140000000000000000bca5e7de0001b80000200001d80000000001d80000000001df0000010000000183a56a1700000000000000008cff1f080001b80000200001d80000000001d80000000001e00000010000000190f599e30000000000000000e713cb510001b80000200001d80000000001d80000000001e100000100000001629e1ae00000000000000000d7493387763d3126686f73743d766d2665786368616e67653d616d712e64656661756c7439383736353433323130'),
('11607493869954238880','28780360207723628','0',REPEAT('0123456789abcdef', 16384)),
('11607493869954238880','28780360207723628','1','a second part');
CREATE TABLE `mq_cluster` (
  `id` tinyint NOT NULL,
  `cluster_id` varbinary(32) NOT NULL,
  `topology_version` bigint NOT NULL,
  `cursor_key` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_cluster VALUES
('1','cbcf487e','5491532768100823217','');
CREATE TABLE `mq_connection` (
  `connection_id` bigint NOT NULL,
  `node_id` bigint NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `principal` varbinary(255) NOT NULL,
  `protocol` varbinary(255) NOT NULL,
  `remote` varbinary(255) NOT NULL,
  `client` varbinary(255) NOT NULL,
  `opened_at` bigint NOT NULL,
  `closing` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`connection_id`),
  KEY `by_node` (`node_id`,`closing`),
  KEY `by_tenant` (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_consumer` (
  `consumer_id` bigint NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `node_id` bigint NOT NULL,
  `name` varbinary(255) NOT NULL,
  `host` varbinary(255) NOT NULL,
  `place` bigint NOT NULL DEFAULT '0',
  `exclusive` tinyint(1) NOT NULL DEFAULT '0',
  `slots` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`consumer_id`),
  KEY `by_queue` (`queue_id`),
  KEY `by_node` (`node_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_depth` (
  `queue_id` bigint unsigned NOT NULL,
  `messages` bigint NOT NULL,
  `bytes` bigint NOT NULL,
  `recounts` bigint NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_depth VALUES
('9212986243076741616','2','12','0'),
('9357101431152593024','1','1','0');
CREATE TABLE `mq_exchange` (
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `type` varbinary(32) NOT NULL,
  `transient` tinyint(1) NOT NULL,
  `auto_delete` tinyint(1) NOT NULL,
  `internal` tinyint(1) NOT NULL,
  `alternate` varbinary(255) NOT NULL,
  PRIMARY KEY (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_flow` (
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `graph` mediumblob NOT NULL,
  `recorded_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_flow VALUES
('default','old','{"flow":"old","nodes":[{"kind":"stage","name":"child","queue":"old.child","detail":"workflow"},{"kind":"stage","name":"parent","queue":"old.parent","detail":"workflow"}],"edges":null}','1798772514750797'),
('default','sum','{"flow":"sum","nodes":[{"kind":"topic","name":"summand"},{"kind":"stage","name":"left","queue":"sum.left"},{"kind":"stage","name":"right","queue":"sum.right"},{"kind":"stage","name":"join","queue":"sum.join","detail":"Join"},{"kind":"stage","name":"end","queue":"sum.end"}],"edges":[{"from":0,"to":1},{"from":0,"to":2},{"from":1,"to":3},{"from":2,"to":3},{"from":3,"to":4}]}','1798772513923462');
CREATE TABLE `mq_history` (
  `tenant` varbinary(255) NOT NULL,
  `slot` bigint NOT NULL,
  `published` bigint NOT NULL DEFAULT '0',
  `delivered` bigint NOT NULL DEFAULT '0',
  `acked` bigint NOT NULL DEFAULT '0',
  `retried` bigint NOT NULL DEFAULT '0',
  `dead` bigint NOT NULL DEFAULT '0',
  `backlog` bigint DEFAULT NULL,
  PRIMARY KEY (`tenant`,`slot`),
  KEY `by_slot` (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_history VALUES
('','359754501','26','0','0','0','0',NULL),
('','359754502','26','5','3','0','1','46'),
('acme','359754502','1','0','0','0','0','1'),
('default','359754501','26','0','0','0','0',NULL),
('default','359754502','25','5','3','0','1','45');
CREATE TABLE `mq_idempotency` (
  `digest` binary(32) NOT NULL,
  `fingerprint` binary(32) NOT NULL,
  `ids` mediumblob NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_idempotency VALUES
(x'00c8842b3cd351d243a5d3adbe963390f118007a845585033d28fdb96ea79527',x'7f4dfc0d9f33f96501223a1740ef9a574f4029bb2761b068cab772c0d5701d75',x'e9d8c1d5dcf28f33','1798858913161853'),
(x'258cfc398448cac2cffb29dbf6c96f2aac5b4c1f50476f32cc7dc530527f1b31',x'f946836462e56f506fa5c05973642d23faf0629c1ed33f93a3ddac561949078d',x'e6d8c1d5dcf28f33','1798858913161853');
CREATE TABLE `mq_installation` (
  `cluster_id` varbinary(32) NOT NULL,
  PRIMARY KEY (`cluster_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_installation VALUES
('cbcf487e');
CREATE TABLE `mq_join` (
  `queue_id` bigint unsigned NOT NULL,
  `token` varbinary(255) NOT NULL,
  `message_id` varbinary(255) NOT NULL DEFAULT '',
  `expected` bigint NOT NULL DEFAULT '0',
  `arrived` bigint NOT NULL DEFAULT '0',
  `failed` bigint NOT NULL DEFAULT '0',
  `bytes` bigint NOT NULL DEFAULT '0',
  `deadline_at` bigint NOT NULL DEFAULT '0',
  `fork` varbinary(255) NOT NULL DEFAULT '',
  `priority` tinyint unsigned NOT NULL DEFAULT '0',
  `correlation_id` varbinary(255) NOT NULL DEFAULT '',
  `order_key` varbinary(255) NOT NULL DEFAULT '',
  `root_id` varbinary(255) NOT NULL DEFAULT '',
  `parent_id` varbinary(255) NOT NULL DEFAULT '',
  `undoes` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`queue_id`,`token`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_join VALUES
('717508495995682784','cbcf487e-28780360207723674','cbcf487e-28780360207723679','2','1','0','2','1798858914409028','cbcf487e-28780360207723674','0','','','cbcf487e-28780360207723674','cbcf487e-28780360207723674','0');
CREATE TABLE `mq_join_slot` (
  `queue_id` bigint unsigned NOT NULL,
  `token` varbinary(255) NOT NULL,
  `slot` int unsigned NOT NULL,
  `piece` int unsigned NOT NULL,
  `failed` tinyint(1) NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`token`,`slot`,`piece`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_join_slot VALUES
('717508495995682784','cbcf487e-28780360207723674','0','0','0','14');
CREATE TABLE `mq_key_rate` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `paid_until` bigint NOT NULL,
  `booked_until` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`),
  KEY `by_booking` (`booked_until`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_merge` (
  `queue_id` bigint unsigned NOT NULL,
  `digest` binary(32) NOT NULL,
  `message_id` bigint NOT NULL,
  `first_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_merge VALUES
('1758965909825137168',x'3c7e9be030a2061d2b83ec455075522f175cffa4593cef8638ac7932e9dd2d03','28780360207723694','1798772515573448'),
('1758965909825137168',x'dbf0490c0b422f7a098ccef47dfe8c5a9a0fe6df9e3ca759af6d2bbbd21e1c26','28780360207723695','1798772515573448');
CREATE TABLE `mq_message` (
  `queue_id` bigint unsigned NOT NULL,
  `lane` smallint unsigned NOT NULL,
  `due_at` bigint NOT NULL,
  `row_id` bigint NOT NULL,
  `id` bigint NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `priority` tinyint unsigned NOT NULL DEFAULT '0',
  `attempts` int unsigned NOT NULL DEFAULT '0',
  `lapses` int unsigned NOT NULL DEFAULT '0',
  `lease_token` bigint NOT NULL DEFAULT '0',
  `lease_until` bigint NOT NULL DEFAULT '0',
  `lease_alone` tinyint unsigned NOT NULL DEFAULT '0',
  `consumer_id` bigint NOT NULL DEFAULT '0',
  `stored_at` bigint NOT NULL,
  `checksum` int unsigned NOT NULL,
  `body_size` int unsigned NOT NULL,
  `created_at` bigint DEFAULT NULL,
  `expires_at` bigint DEFAULT NULL,
  `wanted_at` bigint DEFAULT NULL,
  `order_key` varbinary(255) DEFAULT NULL,
  `order_seq` bigint DEFAULT NULL,
  `sender` varbinary(255) DEFAULT NULL,
  `app_id` varbinary(255) DEFAULT NULL,
  `content_encoding` varbinary(255) DEFAULT NULL,
  `receiver` varbinary(255) DEFAULT NULL,
  `receiver_host` varbinary(255) DEFAULT NULL,
  `last_error` blob,
  `deaths` mediumblob,
  `headers` mediumblob,
  `properties` blob NOT NULL,
  `body_parts` int unsigned DEFAULT NULL,
  `body` varbinary(4096) DEFAULT NULL,
  `pack_mask` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`queue_id`,`lane`,`due_at`,`row_id`),
  KEY `by_id` (`id`),
  KEY `by_topic` (`topic`,`queue_id`,`lane`,`due_at`,`row_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC COMMENT='MERGE_THRESHOLD=5';
INSERT INTO mq_message VALUES
('717508495995682784','255','1798858914409028','28780360207723680','28780360207723679','sum.join','0','0','0','0','0','0','0','1798772514409028','0','0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'millrace_fork=cbcf487e-28780360207723674&millrace_join=cbcf487e-28780360207723674','v=1&host=vm&exchange=amq.default&root=cbcf487e-28780360207723674&parent=cbcf487e-28780360207723674',NULL,'','0'),
('717508495995683008','255','1798772514334878','28780360207723675','28780360207723674','summand','0','0','0','0','0','0','0','1798772514334878','3058990603','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&content_type=application/json',NULL,'7','0'),
('1758965909825137168','254','1798772515587651','28780360207723720','28780360207723700','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740993',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723721','28780360207723701','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740994',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723722','28780360207723702','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740995',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723723','28780360207723703','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740996',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723724','28780360207723704','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740997',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723725','28780360207723705','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740998',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723726','28780360207723706','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254740999',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723727','28780360207723707','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741000',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723728','28780360207723708','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741001',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723729','28780360207723709','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741002',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723730','28780360207723710','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741003',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723731','28780360207723711','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741004',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723732','28780360207723712','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741005',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723733','28780360207723713','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741006',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723734','28780360207723714','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741007',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723735','28780360207723715','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741008',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723736','28780360207723716','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741009',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723737','28780360207723717','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741010',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723738','28780360207723718','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741011',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','254','1798772515587651','28780360207723739','28780360207723719','fair','1','0','0','0','0','0','0','1798772515587651','0','0',NULL,NULL,NULL,'k','9007199254741012',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909825137168','255','1798772515573448','28780360207723696','28780360207723694','edit','0','0','0','0','0','0','0','1798772515573448','720131173','6',NULL,NULL,NULL,NULL,'4503599627370497',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&merge_unique=doc',NULL,'unique','0'),
('1758965909825137168','255','1798776115573448','28780360207723697','28780360207723695','edit','0','0','0','0','0','0','0','1798772515573448','1395595071','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&merge_debounce=doc&quiet=1h0m0s',NULL,'replaced','0'),
('8786551653360088656','255','1798772515913720','28780360207723762','28780360207723760','t','0','0','0','0','0','0','0','1798772515913720','2432014819','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm',NULL,'1','0'),
('8786551653360088656','255','1798772515913720','28780360207723763','28780360207723761','t','0','0','0','0','0','0','0','1798772515913720','2208655895','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm',NULL,'2','0'),
('9212986243076741616','255','1798772516276382','28780360207723769','28780360207723767','ordered','0','0','0','0','0','0','0','1798772516276382','2319360336','5',NULL,NULL,NULL,'k','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'first','0'),
('9212986243076741616','256','1798772516334760','28780360207723774','28780360207723773','ordered','0','0','0','0','0','0','0','1798772516334760','3809209394','6',NULL,NULL,NULL,'k',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'staged','0'),
('9212986243076741616','257','1798772516276382','28780360207723770','28780360207723768','ordered','0','0','0','0','0','0','0','1798772516276382','2770899174','7',NULL,NULL,NULL,'k','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'blocked','0'),
('9357101431152593024','255','1798772516156928','28780360207723766','28780360207723766','t','0','0','0','0','0','0','0','1798772516156928','2432014819','1','1798772515913720',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'1','0'),
('9857000989790680064','255','1798772513642694','28780360207723664','-28780360207723653','packed','0','0','0','2','4611686018427387904','0','0','1798772513642694','0','10',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'pack=1','1','','511'),
('11607493869954238880','250','1798772513161853','28780360207723627','28780360207723622','old.rich','5','0','0','0','0','0','0','1798772513161853','303037188','5','1767323045000006',NULL,NULL,NULL,NULL,'sender','app',NULL,NULL,NULL,NULL,NULL,'a%3Db%26c=100%25&n:int=-7&raw:bytes=%00%FE','v=1&host=host&content_type=application/octet-stream&correlation_id=c-1&message_id=m-1&type=rich&reply_to=replies&idempotency_key=key',NULL,x'00ff27c3a9','0'),
('11607493869954238880','255','1798772512982700','28780360207723619','28780360207723617','plain','0','1','0','220271237558026743','1798776112986707','1','0','1798772512982700','1391659920','9',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'in flight','0'),
('11607493869954238880','255','1798772513161853','28780360207723628','28780360207723623','plain','0','0','0','0','0','0','0','1798772513161853','594456215','262157',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default','2','','0'),
('11607493869954238880','255','1798772513161853','28780360207723629','28780360207723624','plain','0','0','0','0','0','0','0','1798772513161853','1329317914','94',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&compression=zstd',NULL,x'28b52ffd04009d000060636f6d707265737365642c2001540c0328ff3af9fcb6','0'),
('11607493869954238880','255','1798772513161853','28780360207723630','28780360207723625','plain','0','0','0','0','0','0','0','1798772513161853','774546091','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&producer_id=producer&producer_epoch=3',NULL,'numbered','0'),
('11607493869954238880','255','1798776113161853','28780360207723631','28780360207723626','plain','0','0','0','0','0','0','0','1798772513161853','2539766611','7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'delayed','0'),
('11607493869954238880','258','28780360207723637','28780360207723639','28780360207723638','plain','0','0','0','0','0','0','0','1798772513307001','2730749960','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&transaction_id=open',NULL,'prepared','0'),
('11607493869954238880','259','1798772512991408','28780360207723618','28780360207723616','plain','0','1','0','0','0','0','0','1798772512982700','1729807869','4',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'vm','no good','queue=plain&reason=rejected&attempts=1&count=1&exchange=amq.default&topic=plain&at=2027-01-01T03:01:52.991408Z&error=no good',NULL,'v=1&host=vm&exchange=amq.default',NULL,'dead','0'),
('11607493869954246784','255','1798772513499789','28780360207723642','28780360207723641','plain','0','0','0','0','0','0','0','1798772513499789','17843758','6',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,x'61636d652773','0'),
('14672756366333309584','255','8105972514887614','28780360207723683','28780360207723682','parent','0','0','0','0','0','0','0','1798772514816488','2456728727','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'old.parent','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.workflow&content_type=application/json',NULL,'10','0'),
('14672756366333310864','255','8105972515169359','28780360207723692','28780360207723691','child','0','0','0','0','0','0','0','1798772515016210','2456728727','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'old.child','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.workflow&content_type=application/json&message_id=parent:cbcf487e-28780360207723682:child&root=cbcf487e-28780360207723682&parent=cbcf487e-28780360207723682',NULL,'10','0');
CREATE TABLE `mq_node` (
  `node_id` bigint NOT NULL,
  `host` varbinary(255) NOT NULL,
  `version` varbinary(255) NOT NULL DEFAULT '',
  `started_at` bigint NOT NULL,
  `alive_until` bigint NOT NULL,
  `draining` tinyint(1) NOT NULL DEFAULT '0',
  `schema_version` int NOT NULL DEFAULT '0',
  `trace_demand` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`node_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_order_key` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `last_seq` bigint NOT NULL,
  `holders` int NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_key VALUES
('1758965909825137168',x'315a1049195c8171db8d8c1600','4503599627370497','1'),
('1758965909825137168',x'd173abd633b34bf5c2dd250801','9007199254741012','20'),
('9212986243076741616','k','2','1');
CREATE TABLE `mq_order_wait` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `seq` bigint NOT NULL,
  `due_at` bigint NOT NULL,
  `row_id` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_wait VALUES
('9212986243076741616','k','2','1798772516276382','28780360207723770');
CREATE TABLE `mq_prepared` (
  `tenant` varbinary(255) NOT NULL,
  `transaction_id` varbinary(255) NOT NULL,
  `owner` varbinary(255) NOT NULL,
  `number` bigint NOT NULL,
  `state` varbinary(16) NOT NULL,
  `fingerprint` binary(32) NOT NULL,
  `ids` mediumblob NOT NULL,
  `queue_ids` mediumblob NOT NULL,
  `check_queue` varbinary(255) NOT NULL,
  `check_after` bigint NOT NULL,
  `max_checks` int NOT NULL,
  `checks` int NOT NULL,
  `prepared_at` bigint NOT NULL,
  `act_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`transaction_id`),
  KEY `by_action` (`act_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_prepared VALUES
('default','open','','28780360207723637','pending',x'45179860916602ae778c25ee438ff93da38f4a2422d3ce4060336b771390037e',x'f6d8c1d5dcf28f33',x'a0939699cfc5868ba101','','3600000000','15','0','1798772513307001','1798776113307001');
CREATE TABLE `mq_producer` (
  `tenant` varbinary(255) NOT NULL,
  `producer_id` varbinary(255) NOT NULL,
  `epoch` bigint NOT NULL,
  `next_seq` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`producer_id`),
  KEY `by_use` (`used_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_producer VALUES
('default','producer','3','1','1798772513161853');
CREATE TABLE `mq_queue` (
  `queue_id` bigint unsigned NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `settings` blob NOT NULL,
  `paused` tinyint(1) NOT NULL,
  `owner_node` bigint NOT NULL,
  `owner_link` bigint NOT NULL DEFAULT '0',
  `top_priority` smallint NOT NULL,
  `may_stage` tinyint(1) NOT NULL,
  `may_expire` tinyint(1) NOT NULL,
  `created_at` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  `pulled_until` bigint NOT NULL DEFAULT '0',
  `subscribed` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`queue_id`),
  UNIQUE KEY `by_name` (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_queue VALUES
('717508495995681888','default','sum.end','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798772513731797','1798772514554148','0','1'),
('717508495995682784','default','sum.join','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798772513790391','1798772514540548','0','1'),
('717508495995683008','default','sum.right','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','1','0','0','9','0','0','1798772513804004','1798772514550806','0','1'),
('717508495995683472','default','sum.left','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798772513833056','1798772514550674','0','1'),
('1758965909825137168','default','fair','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&fair=true&dead_retention=-1ns','0','0','0','9','1','0','1798772515473511','1798772515473511','0','0'),
('8786551653360088656','default','kept','v=2&default_retention=true&max_priority=-1&max_attempts=20&overflow=drop-head&dead_retention=-1ns&retain=1h0m0s','0','0','0','0','0','0','1798772515663345','1798772515663345','0','0'),
('9212986243076741616','default','ordered','v=2&default_retention=true&max_priority=9&max_attempts=20&max_length=10&overflow=drop-head&ordered=true&dead_retention=-1ns','0','0','0','9','1','0','1798772516255492','1798772516255492','0','0'),
('9357101431152593024','default','small','v=2&default_retention=true&max_priority=9&max_attempts=20&max_length=1&overflow=drop-head&dead_retention=-1ns','0','0','0','9','1','0','1798772515951006','1798772515951006','0','0'),
('9857000989790680064','default','packed','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns','0','0','0','9','0','0','1798772513600349','1798772513600349','0','0'),
('11607493869954238880','default','plain','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns&trace=all','0','0','0','9','0','0','1798772512920014','1798772513985229','1798772515985229','0'),
('11607493869954246784','acme','plain','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns','0','0','0','9','0','0','1798772513415559','1798772513415559','0','0'),
('14672756366333309584','default','old.parent','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=old&workflow=parent&run_retention=720h0m0s','0','0','0','9','1','0','1798772514576957','1798772515433035','0','1'),
('14672756366333310864','default','old.child','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=old&workflow=child&run_retention=720h0m0s','0','0','0','9','1','0','1798772514616232','1798772515428511','0','1');
CREATE TABLE `mq_replay` (
  `queue_id` bigint unsigned NOT NULL,
  `name` varbinary(255) NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `source_id` bigint unsigned NOT NULL,
  `since_at` bigint NOT NULL,
  `until_at` bigint NOT NULL,
  `after_due` bigint NOT NULL,
  `after_row` bigint NOT NULL,
  `replayed` bigint NOT NULL,
  `done` tinyint(1) NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_replay VALUES
('9357101431152593024','half','t','8786551653360088656','1798772514663345','1798772516118363','1798772515913720','28780360207723762','1','0','1798772516156928');
CREATE TABLE `mq_run` (
  `queue_id` bigint unsigned NOT NULL,
  `run_id` varbinary(255) NOT NULL,
  `message_id` bigint NOT NULL,
  `phase` tinyint NOT NULL,
  `phase_at` bigint NOT NULL,
  `stop` tinyint NOT NULL,
  `started_at` bigint NOT NULL,
  `wakes` bigint NOT NULL,
  `listens` tinyint(1) NOT NULL,
  `has_children` tinyint(1) NOT NULL,
  `parent_queue` bigint unsigned NOT NULL,
  `parent_id` varbinary(255) NOT NULL,
  `parent_step` varbinary(255) NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `progress` blob,
  `result` mediumblob,
  PRIMARY KEY (`queue_id`,`run_id`),
  KEY `by_phase` (`queue_id`,`phase`,`phase_at`,`run_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run VALUES
('14672756366333309584','cbcf487e-28780360207723682','28780360207723682','1','8105972514887614','0','1798772514816488','2','1','1','0','','','',NULL,NULL),
('14672756366333310864','parent:cbcf487e-28780360207723682:child','28780360207723691','1','8105972515169359','0','1798772515016210','0','1','0','14672756366333309584','cbcf487e-28780360207723682','child','',NULL,NULL);
CREATE TABLE `mq_run_signal` (
  `queue_id` bigint unsigned NOT NULL,
  `run_id` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `seq` bigint NOT NULL,
  `sent_at` bigint NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `payload` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`run_id`,`name`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run_signal VALUES
('14672756366333309584','cbcf487e-28780360207723682','number','2','1798772514846258','','2');
CREATE TABLE `mq_run_step` (
  `queue_id` bigint unsigned NOT NULL,
  `message_id` bigint NOT NULL,
  `name` varbinary(255) NOT NULL,
  `seq` int NOT NULL,
  `kind` varbinary(16) NOT NULL,
  `state` varbinary(16) NOT NULL,
  `attempts` int NOT NULL,
  `node` varbinary(32) NOT NULL,
  `started_at` bigint NOT NULL,
  `due_at` bigint NOT NULL,
  `ended_at` bigint NOT NULL,
  `event` varbinary(2048) NOT NULL,
  `workflow` varbinary(255) NOT NULL,
  `child_id` varbinary(255) NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `result` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`message_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run_step VALUES
('14672756366333309584','28780360207723682','child','3','child','pending','0','2eff3bd1796c56b9','1798772514981321','0','0','','child','parent:cbcf487e-28780360207723682:child','',''),
('14672756366333309584','28780360207723682','first','1','step','done','1','2eff3bd1796c56b9','1798772514887585','0','1798772514887618','','','','','"then"'),
('14672756366333309584','28780360207723682','used','2','wait','done','0','2eff3bd1796c56b9','1798772514894825','0','1798772514894826','signal:number','','','','1'),
('14672756366333310864','28780360207723691','go','1','wait','pending','0','2eff3bd1796c56b9','1798772515169280','0','0','signal:go,time','','','','');
CREATE TABLE `mq_schedule` (
  `tenant` varbinary(255) NOT NULL,
  `flow` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `timetable` varbinary(1024) NOT NULL,
  `done_until` bigint NOT NULL,
  `next_at` bigint NOT NULL,
  `paused` tinyint(1) NOT NULL DEFAULT '0',
  `catch_up` int NOT NULL DEFAULT '1',
  `topic` varbinary(255) NOT NULL DEFAULT '',
  `properties` blob,
  `headers` mediumblob,
  `body` mediumblob,
  `last_at` bigint NOT NULL DEFAULT '0',
  `last_id` varbinary(255) NOT NULL DEFAULT '',
  `last_error` varbinary(1024) NOT NULL DEFAULT '',
  PRIMARY KEY (`tenant`,`flow`,`name`),
  KEY `by_next` (`flow`,`next_at`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_schedule VALUES
('default','','leap','0 9 29 2 * in Europe/Berlin','1798772516193643','1835424000000000','0','3','due','content_type=a/b&order_key=k&priority=2','n:int=1',x'007469636b','0','','');
CREATE TABLE `mq_schema_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=23 DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_schema_version VALUES
('1','0','1','2027-01-01 03:01:52'),
('2','1','1','2027-01-01 03:01:52'),
('3','2','1','2027-01-01 03:01:52'),
('4','3','1','2027-01-01 03:01:52'),
('5','4','1','2027-01-01 03:01:52'),
('6','5','1','2027-01-01 03:01:52'),
('7','6','1','2027-01-01 03:01:52'),
('8','7','1','2027-01-01 03:01:52'),
('9','8','1','2027-01-01 03:01:52'),
('10','9','1','2027-01-01 03:01:52'),
('11','10','1','2027-01-01 03:01:52'),
('12','11','1','2027-01-01 03:01:52'),
('13','12','1','2027-01-01 03:01:52'),
('14','13','1','2027-01-01 03:01:52'),
('15','14','1','2027-01-01 03:01:52'),
('16','15','1','2027-01-01 03:01:52'),
('17','16','1','2027-01-01 03:01:52'),
('18','17','1','2027-01-01 03:01:52'),
('19','18','1','2027-01-01 03:01:52'),
('20','19','1','2027-01-01 03:01:52'),
('21','20','1','2027-01-01 03:01:52'),
('22','21','1','2027-01-01 03:01:52');
CREATE TABLE `mq_sequence` (
  `name` varbinary(32) NOT NULL,
  `next_value` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_sequence VALUES
('message','28780360207985760'),
('queue','28780360260081');
CREATE TABLE `mq_shape` (
  `tenant` varbinary(255) NOT NULL,
  `queue` varbinary(255) NOT NULL,
  `digest` varbinary(64) NOT NULL,
  `shapes` mediumblob NOT NULL,
  `declared_at` bigint NOT NULL,
  `nodes` varbinary(2048) NOT NULL,
  PRIMARY KEY (`tenant`,`queue`,`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_tenant` (
  `name` varbinary(255) NOT NULL,
  `max_queues` bigint NOT NULL,
  `max_connections` bigint NOT NULL,
  `publish_rate` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_tenant VALUES
('acme','5','0','0','1798772513321152');
CREATE TABLE `mq_throttle` (
  `queue_id` bigint unsigned NOT NULL,
  `paid_until` bigint NOT NULL,
  `leases` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_ticket` (
  `digest` binary(32) NOT NULL,
  `user_name` varbinary(255) NOT NULL,
  `seal` binary(32) NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_user` (`user_name`,`expires_at`),
  KEY `by_age` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_tombstone` (
  `queue_id` bigint unsigned NOT NULL,
  `deleted_at` bigint NOT NULL,
  `sweep_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`),
  KEY `by_sweep` (`sweep_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_trace` (
  `id` bigint NOT NULL,
  `part` bigint NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `written_at` bigint NOT NULL,
  `root_id` varbinary(255) DEFAULT NULL,
  `correlation_id` varbinary(255) DEFAULT NULL,
  `message_id` varbinary(255) DEFAULT NULL,
  `order_key` varbinary(255) DEFAULT NULL,
  `story` mediumblob NOT NULL,
  `failed` tinyint(1) NOT NULL DEFAULT '1',
  PRIMARY KEY (`id`,`part`),
  KEY `by_age` (`written_at`),
  KEY `by_root` (`root_id`,`tenant`),
  KEY `by_correlation` (`correlation_id`,`tenant`),
  KEY `by_message` (`message_id`,`tenant`),
  KEY `by_order_key` (`order_key`,`tenant`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_trace VALUES
('28780360207723616','1841943053439658844','default','1798772513124664',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531323938323730302665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531323938323730302671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383737323531323938393430372671756575653d706c61696e26686f73743d766d26617474656d70743d310a6b696e643d646561642661743d313739383737323531323939313430382671756575653d706c61696e26617474656d70743d3126726561736f6e3d72656a6563746564266572726f723d6e6f20676f6f64','1'),
('28780360207723617','1841943053439673180','default','1798772513124664',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531323938323730302665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531323938323730302671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383737323531323938393430372671756575653d706c61696e26686f73743d766d26617474656d70743d31','0'),
('28780360207723622','1841943053707260764','default','1798772513385994',NULL,'c-1','m-1',NULL,x'73746f7265645f61743d313739383737323531333136313835332665786368616e67653d616d712e746f70696326746f7069633d6f6c642e7269636826747970653d726963682673656e6465723d73656e646572266170705f69643d61707026686f73743d686f73740a6b696e643d726f757465642661743d313739383737323531333136313835332671756575653d706c61696e','0'),
('28780360207723623','1841943053707285340','default','1798772513385994',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333136313835332665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333136313835332671756575653d706c61696e','0'),
('28780360207723624','1841943053707290460','default','1798772513385994',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333136313835332665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333136313835332671756575653d706c61696e','0'),
('28780360207723625','1841943053707297628','default','1798772513385994',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333136313835332665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333136313835332671756575653d706c61696e','0'),
('28780360207723626','1841943053707300700','default','1798772513385994',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333136313835332665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333136313835332671756575653d706c61696e266475655f61743d31373938373736313133313631383533','0'),
('28780360207723638','1841943053707306844','default','1798772513385994',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333330373030312665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333330373030312671756575653d706c61696e','0'),
('28780360207723641','1841943053966980956','acme','1798772513639627',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333439393738392665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333439393738392671756575653d706c61696e','0'),
('28780360207723644','1841943054000745308','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723644','1841943054277928796','default','1798772513943288',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d72656d6f7665642661743d313739383737323531333636383230372671756575653d7061636b6564','0'),
('28780360207723645','1841943054000758620','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723646','1841943054000789340','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723647','1841943054000792412','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723648','1841943054000793436','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723649','1841943054000801628','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723650','1841943054000803676','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723651','1841943054000804700','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723652','1841943054000811868','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723653','1841943054000824156','default','1798772513672600',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531333634323639342665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531333634323639342671756575653d7061636b6564','0'),
('28780360207723674','1841943054768356188','default','1798772514422198',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531343333343837382665786368616e67653d616d712e746f70696326746f7069633d73756d6d616e6426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531343333343837382671756575653d73756d2e72696768740a6b696e643d726f757465642661743d313739383737323531343333343837382671756575653d73756d2e6c6566740a6b696e643d64656c6976657265642661743d313739383737323531343334383735382671756575653d73756d2e6c656674266163746f723d73756d2e6c65667426686f73743d766d26617474656d70743d31','0'),
('28780360207723674','1841943055024126812','default','1798772514671997',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531343333343837382665786368616e67653d616d712e746f70696326746f7069633d73756d6d616e6426686f73743d766d0a6b696e643d61636b65642661743d313739383737323531343430383237342671756575653d73756d2e6c65667426617474656d70743d31','0'),
('28780360207723679','1841943055024141148','default','1798772514671997','cbcf487e-28780360207723674',NULL,NULL,NULL,x'73746f7265645f61743d3137393837373235313434303930323826706172656e743d63626366343837652d32383738303336303230373732333637342665786368616e67653d616d712e64656661756c7426746f7069633d73756d2e6a6f696e26686f73743d766d0a6b696e643d726f757465642661743d313739383737323531343430393032382671756575653d73756d2e6a6f696e266475655f61743d31373938383538393134343039303238','0'),
('28780360207723682','1841943055318565724','default','1798772514959535',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531343831363438382665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531343831363438382671756575653d6f6c642e706172656e740a6b696e643d64656c6976657265642661743d313739383737323531343837343431352671756575653d6f6c642e706172656e74266163746f723d6f6c642e706172656e7426686f73743d766d26617474656d70743d31','0'),
('28780360207723682','1841943055536243548','default','1798772515172101',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531343831363438382665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426686f73743d766d0a6b696e643d72656c65617365642661743d313739383737323531353036323033392671756575653d6f6c642e706172656e7426617474656d70743d31266475655f61743d38313035393732353134383837363134','0'),
('28780360207723685','1841943055318579036','default','1798772514959535',NULL,NULL,'cbcf487e-28780360207723682',NULL,x'73746f7265645f61743d313739383737323531343832323237352665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426747970653d7369676e616c3a6e756d62657226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531343832323237352671756575653d6f6c642e706172656e740a6b696e643d61636b65642661743d313739383737323531343832323237352671756575653d6f6c642e706172656e74','0'),
('28780360207723688','1841943055318596444','default','1798772514959535',NULL,NULL,'cbcf487e-28780360207723682',NULL,x'73746f7265645f61743d313739383737323531343834363235382665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426747970653d7369676e616c3a6e756d62657226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531343834363235382671756575653d6f6c642e706172656e740a6b696e643d61636b65642661743d313739383737323531343834363235382671756575653d6f6c642e706172656e74','0'),
('28780360207723691','1841943055536233308','default','1798772515172101','cbcf487e-28780360207723682',NULL,'parent:cbcf487e-28780360207723682:child',NULL,x'73746f7265645f61743d3137393837373235313530313632313026706172656e743d63626366343837652d32383738303336303230373732333638322665786368616e67653d616d712e776f726b666c6f7726746f7069633d6368696c6426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353031363231302671756575653d6f6c642e6368696c640a6b696e643d64656c6976657265642661743d313739383737323531353131373833352671756575653d6f6c642e6368696c64266163746f723d6f6c642e6368696c6426686f73743d766d26617474656d70743d31','0'),
('28780360207723691','1841943055794965340','default','1798772515424769','cbcf487e-28780360207723682',NULL,'parent:cbcf487e-28780360207723682:child',NULL,x'73746f7265645f61743d3137393837373235313530313632313026706172656e743d63626366343837652d32383738303336303230373732333638322665786368616e67653d616d712e776f726b666c6f7726746f7069633d6368696c6426686f73743d766d0a6b696e643d72656c65617365642661743d313739383737323531353136393331302671756575653d6f6c642e6368696c6426617474656d70743d31266475655f61743d38313035393732353135313639333539','0'),
('28780360207723694','1841943056002520924','default','1798772515627459',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531353537333434382665786368616e67653d616d712e746f70696326746f7069633d6564697426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353537333434382671756575653d66616972','0'),
('28780360207723695','1841943056002533212','default','1798772515627459',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531353537333434382665786368616e67653d616d712e746f70696326746f7069633d6564697426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353537333434382671756575653d66616972266475655f61743d31373938373736313135353733343438','0'),
('28780360207723700','1841943056002545500','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723701','1841943056002549596','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723702','1841943056002550620','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723703','1841943056003341148','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723704','1841943056003344220','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723705','1841943056003355484','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723706','1841943056003361628','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723707','1841943056003409756','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723708','1841943056003410780','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723709','1841943056003411804','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723710','1841943056003414876','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723711','1841943056003415900','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723712','1841943056003418972','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723713','1841943056003419996','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723714','1841943056003424092','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723715','1841943056003426140','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723716','1841943056023671644','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723717','1841943056023677788','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723718','1841943056023680860','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723719','1841943056023691100','default','1798772515627459',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531353538373635312665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383737323531353538373635312671756575653d66616972','0'),
('28780360207723766','1841943056844942172','default','1798772516450137',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383737323531363135363932382665786368616e67653d616d712e64656661756c7426746f7069633d7426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531363135363932382671756575653d736d616c6c','0'),
('28780360207723767','1841943056844981084','default','1798772516450137',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531363237363338322665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531363237363338322671756575653d6f726465726564','0'),
('28780360207723768','1841943056844985180','default','1798772516450137',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531363237363338322665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d726f757465642661743d313739383737323531363237363338322671756575653d6f726465726564','0'),
('28780360207723773','1841943056844988252','default','1798772516450137',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383737323531363333343736302665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d6f6666657265642661743d313739383737323531363333343736302671756575653d6f726465726564','0');
CREATE TABLE `mq_trace_cut` (
  `failures` tinyint(1) NOT NULL,
  `cut_at` bigint NOT NULL,
  PRIMARY KEY (`failures`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_trace_gap` (
  `slot` bigint NOT NULL,
  `level` tinyint NOT NULL,
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_unread` (
  `tenant` varbinary(255) NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `since` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`topic`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_user` (
  `name` varbinary(255) NOT NULL,
  `role` varbinary(32) NOT NULL,
  `password_hash` varbinary(255) NOT NULL,
  `grants` mediumblob NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_wiring` (
  `tenant` varbinary(255) NOT NULL,
  `message_id` varbinary(255) NOT NULL,
  `flow` varbinary(255) NOT NULL,
  `revision` bigint NOT NULL DEFAULT '0',
  `history` mediumblob,
  `version` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`tenant`,`message_id`,`flow`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_wiring VALUES
('default','','old','7786407912900330324',x'507f03010107686973746f727901ff800001050107576972696e677301ff900001055465726d7301ff96000109416e6e6f756e63656401ff9400010352616e01020001074c656176696e6701ff840000001eff8f0201010f5b5d6465706c6f792e576972696e6701ff900001ff8e000017ff8d04010106576972696e6701ff8e00010c01ff82000038ff81030102ff820001040106546f7069637301ff840001054c696e6b7301ff8a0001044a6f696e010200010656616c75657301ff8c00000016ff83020101085b5d737472696e6701ff8400010c00001cff890201010d5b5d6465706c6f792e4c696e6b01ff8a0001ff86000026ff85030101044c696e6b01ff860001020105506c61636501ff8800010453696465010400000027ff8703010105506c61636501ff8800010201055175657565010c000105546f706963010c00000036ff8b0301010656616c75657301ff8c000103010554616b6573010c0001065969656c6473010c000108526573686170656401020000001cff950201010d5b5d6465706c6f792e7465726d01ff960001ff92000035ff91030101047465726d01ff92000103010756657273696f6e010400010553696e636501ff94000106556e7375726501ff9400000010ff930501010454696d6501ff9400000028ff80010102096f6c642e6368696c640400000a6f6c642e706172656e740400000101010200020100','0'),
('default','','sum','555309684329140658',x'507f03010107686973746f727901ff800001050107576972696e677301ff900001055465726d7301ff96000109416e6e6f756e63656401ff9400010352616e01020001074c656176696e6701ff840000001eff8f0201010f5b5d6465706c6f792e576972696e6701ff900001ff8e000017ff8d04010106576972696e6701ff8e00010c01ff82000038ff81030102ff820001040106546f7069637301ff840001054c696e6b7301ff8a0001044a6f696e010200010656616c75657301ff8c00000016ff83020101085b5d737472696e6701ff8400010c00001cff890201010d5b5d6465706c6f792e4c696e6b01ff8a0001ff86000026ff85030101044c696e6b01ff860001020105506c61636501ff8800010453696465010400000027ff8703010105506c61636501ff8800010201055175657565010c000105546f706963010c00000036ff8b0301010656616c75657301ff8c000103010554616b6573010c0001065969656c6473010c000108526573686170656401020000001cff950201010d5b5d6465706c6f792e7465726d01ff960001ff92000035ff91030101047465726d01ff92000103010756657273696f6e010400010553696e636501ff94000106556e7375726501ff9400000010ff930501010454696d6501ff94000000fe0157ff800101040873756d2e6c65667401010773756d6d616e64010101010873756d2e6a6f696e00010200020118696e74206173206170706c69636174696f6e2f6a736f6e3b0118696e74206173206170706c69636174696f6e2f6a736f6e3b00000973756d2e726967687401010773756d6d616e64010101010873756d2e6a6f696e00010400020118696e74206173206170706c69636174696f6e2f6a736f6e3b0118696e74206173206170706c69636174696f6e2f6a736f6e3b00000873756d2e6a6f696e020101010773756d2e656e6400000101010130696e74206173206170706c69636174696f6e2f6a736f6e3b696e74206173206170706c69636174696f6e2f6a736f6e3b011b737472696e67206173206170706c69636174696f6e2f6a736f6e3b00000773756d2e656e6404011b737472696e67206173206170706c69636174696f6e2f6a736f6e3b00000101010200020100','0');
